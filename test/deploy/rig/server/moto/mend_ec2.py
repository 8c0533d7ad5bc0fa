"""Where moto's EC2 differs from AWS's in a way that Terraform sees."""

from fnmatch import fnmatchcase

from moto.ec2 import utils
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.ec2.models.subnets import Subnet, SubnetBackend
from moto.ec2.models.vpcs import VPCEndPoint
from moto.ec2.responses.launch_templates import LaunchTemplates
from moto.ec2.responses.subnets import Subnets
from moto.ec2.responses.vpcs import VPCs
from moto.ec2.utils import parse_user_data
from patching import around

TIMEOUT_RANGES = {"TcpEstablishedTimeout": (60, 432000), "UdpStreamTimeout": (60, 180), "UdpTimeout": (30, 60)}


@around(LaunchTemplate)
def create_version(original, self, data, description):
    # moto copies the template's own tags into its data, and parses user data for the first version only.
    specifications = data.get("TagSpecifications", [])
    data["TagSpecifications"] = [item for item in specifications if item["ResourceType"] != "launch-template"]
    if type(data.get("UserData")) is str:
        data["UserData"] = parse_user_data(data["UserData"])
    if len(str(data.get("UserData") or "").rstrip("=")) * 3 // 4 > 16384:
        raise EC2ClientError("InvalidUserData.Malformed", "User data is limited to 16384 bytes.")
    for interface in data.get("NetworkInterfaces", []):
        for name, seconds in interface.get("ConnectionTrackingSpecification", {}).items():
            low, high = TIMEOUT_RANGES[name]
            if not low <= int(seconds) <= high:
                raise EC2ClientError("InvalidParameterValue", f"{name} must be between {low} and {high}.")
    return original(self, data, description)


def connection_tracking(interface):
    """EC2 gives the primary ENI its launch template's timeouts, and aws-node copies them to the ENIs that it adds."""
    group = getattr(interface.instance, "autoscaling_group", None)
    if not (group and group.ec2_launch_template):
        return None
    data = group.ec2_launch_template.get_version(group.launch_template_version).data
    return (data.get("NetworkInterfaces") or [{}])[0].get("ConnectionTrackingSpecification")


NetworkInterface.connection_tracking_configuration = property(connection_tracking)


@around(LaunchTemplates)
def describe_launch_templates(original, self):
    for template in self.ec2_backend.launch_templates.values():
        template.tags = template.get_tags()
    return original(self)


@around(SubnetBackend)
def create_subnet(original, self, vpc_id, *args, **kwargs):
    subnet = original(self, vpc_id, *args, **kwargs)
    if not self.get_vpc(vpc_id).is_default:
        subnet.default_for_az = subnet.map_public_ip_on_launch = False
    return subnet


def ipv6_associations(subnet):
    associations = subnet.ipv6_cidr_block_associations.values()
    return [item for item in associations if item["ipv6CidrBlockState"]["State"] == "associated"]


# moto nests the state once too often.
Subnet.ipv6_cidr_block_association_set = property(ipv6_associations)


@around(Subnet)
def get_filter_value(original, self, filter_name, method_name=None):
    if filter_name == "ipv6-cidr-block-association.association-id":
        return list(self.ipv6_cidr_block_associations)
    return original(self, filter_name, method_name)


@around(Subnets)
def modify_subnet_attribute(original, self):
    subnet = self.ec2_backend.get_subnet(self._get_param("SubnetId"))
    subnet.enable_dns64 = self._get_param("EnableDns64.Value", getattr(subnet, "enable_dns64", False))
    options = {
        "HostnameType": self._get_param("PrivateDnsHostnameTypeOnLaunch"),
        "EnableResourceNameDnsARecord": self._get_param("EnableResourceNameDnsARecordOnLaunch.Value"),
        "EnableResourceNameDnsAAAARecord": self._get_param("EnableResourceNameDnsAAAARecordOnLaunch.Value"),
    }
    given = {name: value for name, value in options.items() if value is not None}
    subnet.private_dns_name_options_on_launch = getattr(subnet, "private_dns_name_options_on_launch", {}) | given
    return original(self)


@around(Subnets)
def create_subnet_cidr_reservation(original, self):
    result = original(self)
    result.result["SubnetCidrReservation"].description = self._get_param("Description")
    return result


@around(VPCs)
def create_vpc_endpoint(original, self):
    result = original(self)
    result.result["VpcEndpoint"].vpc_endpoint_type = self._get_param("VpcEndpointType", "Gateway")
    return result


@around(VPCEndPoint)
def modify(original, self, *changes):
    # A gateway endpoint's route follows its route tables.
    before = set(self.route_table_ids)
    original(self, *changes)
    prefix_list = self.destination_prefix_list_id
    if not prefix_list:
        return
    for table in set(self.route_table_ids) - before:
        self.ec2_backend.create_route(table, None, gateway_id=self.id, destination_prefix_list_id=prefix_list)
    for table in before - set(self.route_table_ids):
        self.ec2_backend.delete_route(table, prefix_list)


@around(VPCs)
def modify_managed_prefix_list(original, self):
    # moto ignores the size and the version, and forgets the name if it is not repeated.
    prefix_list = self.ec2_backend.managed_prefix_lists[self._get_param("PrefixListId")]
    added, removed = self._get_param("AddEntries", []), self._get_param("RemoveEntries", [])
    if (added or removed) and self._get_param("MaxEntries"):
        raise EC2ClientError("InvalidParameterCombination", "The entries and their maximum cannot change together.")
    if (added or removed) and int(self._get_param("CurrentVersion") or 0) != prefix_list.version:
        raise EC2ClientError("PrefixListVersionMismatch", "The prefix list has the incorrect version number.")
    size = int(self._get_param("MaxEntries") or prefix_list.max_entries)
    if len(prefix_list.entries.get(prefix_list.version, [])) + len(added) - len(removed) > size:
        raise EC2ClientError("PrefixListMaxEntriesExceeded", f"The prefix list takes {size} entries.")
    name = self._get_param("PrefixListName") or prefix_list.prefix_list_name
    result = original(self)
    prefix_list.max_entries, prefix_list.prefix_list_name = size, name
    return result


@around(utils)
def instance_value_in_filter_values(original, value, patterns):
    # moto takes wildcards only in the filters on tags.
    return original(value, patterns) or (isinstance(value, str) and any(fnmatchcase(value, each) for each in patterns))


# moto compares this filter with the instance's whole placement, and so finds none.
utils.filter_dict_attribute_mapping["availability-zone"] = "_placement.zone"
