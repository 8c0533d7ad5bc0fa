"""moto gives every ENI one type, and keeps it after its instance or gateway has gone."""

from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance
from moto.ec2.models.nat_gateways import NatGatewayBackend
from patching import around


@around(NetworkInterface)
def get_filter_value(original, self, filter_name, method_name=None):
    return self.interface_type if filter_name == "interface-type" else original(self, filter_name, method_name)


@around(NatGatewayBackend)
def create_nat_gateway(original, self, *args, **kwargs):
    gateway = original(self, *args, **kwargs)
    gateway._eni.interface_type = "nat_gateway"
    return gateway


@around(Instance)
def terminate(original, self):
    for interface in self.nics.values():
        interface.delete_on_termination = interface.id in self.ec2_backend.enis
    return original(self)
