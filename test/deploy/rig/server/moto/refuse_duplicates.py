"""What AWS allows only once and moto would make twice. Terraform tries that when it makes a successor first."""

from ipaddress import ip_network

from moto.autoscaling.exceptions import AutoscalingClientError
from moto.autoscaling.responses import AutoScalingResponse
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.nat_gateways import NatGatewayBackend
from moto.ec2.models.route_tables import RouteBackend
from moto.ec2.models.vpcs import VPC
from moto.ec2.responses.vpcs import VPCs
from patching import around


class AlreadyExists(AutoscalingClientError):
    code = "AlreadyExists"


@around(AutoScalingResponse)
def create_auto_scaling_group(original, self):
    name = self._get_param("AutoScalingGroupName")
    if name in self.autoscaling_backend.autoscaling_groups:
        raise AlreadyExists(f"AutoScalingGroup by this name already exists: {name}")
    return original(self)


@around(VPC)
def associate_vpc_cidr_block(original, self, cidr_block, amazon_provided_ipv6_cidr_block=False, *args, **kwargs):
    if not amazon_provided_ipv6_cidr_block:
        for other in self.get_cidr_block_association_set():
            is_held = other["cidr_block_state"]["state"] == "associated"
            if is_held and ip_network(cidr_block, strict=False).overlaps(ip_network(other["cidr_block"], strict=False)):
                raise EC2ClientError("CidrConflict", f"{cidr_block} overlaps {other['cidr_block']}.")
    return original(self, cidr_block, amazon_provided_ipv6_cidr_block, *args, **kwargs)


@around(RouteBackend)
def associate_route_table(original, self, route_table_id, gateway_id=None, subnet_id=None):
    for table in self.route_tables.values():
        if subnet_id and table.id != route_table_id and subnet_id in table.associations.values():
            raise EC2ClientError("Resource.AlreadyAssociated", f"{subnet_id} is associated with {table.id}.")
    return original(self, route_table_id, gateway_id, subnet_id)


@around(NatGatewayBackend)
def create_nat_gateway(original, self, subnet_id, allocation_id, *args, **kwargs):
    # EC2 accepts the call, and then fails the gateway with this code.
    for other in self.nat_gateways.values():
        if allocation_id and other.state == "available" and other.address_set[0].get("allocationId") == allocation_id:
            raise EC2ClientError("Resource.AlreadyAssociated", f"Elastic IP {allocation_id} is already associated.")
    return original(self, subnet_id, allocation_id, *args, **kwargs)


@around(VPCs)
def create_vpc_endpoint(original, self):
    service = self._get_param("ServiceName")
    if self._get_param("VpcEndpointType") == "Interface" and self._get_bool_param("PrivateDnsEnabled", True):
        for other in self.ec2_backend.vpc_end_points.values():
            is_twin = (other.vpc_id, other.service_name) == (self._get_param("VpcId"), service)
            if is_twin and other.private_dns_enabled and other.state != "deleted":
                raise EC2ClientError("InvalidParameter", f"There is already a conflicting DNS domain for {service}.")
    return original(self)
