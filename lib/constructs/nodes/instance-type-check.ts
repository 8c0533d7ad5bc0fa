import type { Postcondition, TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { NamedInstanceType, NodeGroupPlan } from '../../plan/cluster-plan';
import { condition, Lookup } from '../terraform/blocks';

// `maximum_network_interfaces` counts every network card, and the CNI uses only the default one.
const DEFAULT_CARD_ENIS =
  'one([for card in self.network_cards : card.maximum_interfaces if card.index == self.default_network_card_index])';

/** Fails `terraform plan` if a zone does not offer one of a group's types, or EC2's limits differ from the catalog's. */
export function checkInstanceTypes(scope: Construct, group: NodeGroupPlan, provider?: TerraformProvider): Lookup[] {
  const names = group.instanceTypes.map((type) => type.name);
  const offerings = group.zones.map((zone) => {
    const filter = [
      { name: 'location', values: [zone] },
      { name: 'instance-type', values: names },
    ];
    const missing = `setsubtract(${JSON.stringify(names)}, self.instance_types)`;
    const message = `${zone} does not offer \${join(", ", ${missing})}. Remove the type or the zone from nodeGroups.${group.name}.`;
    const query = { location_type: 'availability-zone', filter };
    const postcondition = [condition(`length(${missing}) == 0`, message)];
    return new Lookup(scope, zone, 'aws_ec2_instance_type_offerings', { provider, query, postcondition });
  });
  return group.instanceTypes.map((type) => {
    const config = { provider, query: { instance_type: type.name }, postcondition: matchesCatalog(type) };
    // For a type that the region lacks, the offerings' message is clearer than the provider's.
    return new Lookup(scope, type.name, 'aws_ec2_instance_type', { ...config, dependsOn: offerings });
  });
}

function matchesCatalog(type: NamedInstanceType): Postcondition[] {
  const facts = [
    ['network interfaces on its default card', DEFAULT_CARD_ENIS, type.enis],
    ['addresses an interface', 'self.maximum_ipv4_addresses_per_interface', type.addressesPerEni],
    ['vCPUs', 'self.default_vcpus', type.vcpus],
  ] as const;
  const remedy = 'Run `eks-headroom catalog refresh` and name its file in the spec, or correct `instanceTypeFacts`.';
  return facts.map(([what, actual, planned]) => {
    const message = `EC2 gives ${type.name} \${${actual}} ${what}, but the plan counts ${planned}. ${remedy}`;
    return condition(`${actual} == ${planned}`, message);
  });
}
