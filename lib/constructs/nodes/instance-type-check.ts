import type { ITerraformDependable, Postcondition } from 'cdktf';
import { Construct } from 'constructs';
import type { NamedInstanceType, NodeGroupPlan } from '../../plan/cluster-plan';
import type { CommonProps } from '../common-props';
import { Lookup } from '../terraform/blocks';

export interface InstanceTypeCheckProps extends Pick<CommonProps, 'provider'> {
  readonly group: NodeGroupPlan;
}

// `maximum_network_interfaces` counts every network card, and the CNI uses only the default one.
const DEFAULT_CARD_ENIS =
  'one([for card in self.network_cards : card.maximum_interfaces if card.index == self.default_network_card_index])';

/** Fails `terraform plan` if a zone does not offer one of a group's types, or EC2's limits differ from the catalog's. */
export class InstanceTypeCheck extends Construct {
  readonly dependables: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, props: InstanceTypeCheckProps) {
    super(scope, id);
    const { group, provider } = props;
    const names = group.instanceTypes.map((type) => type.name);

    const offerings = group.zones.map(
      (zone) =>
        new Lookup(this, zone, 'aws_ec2_instance_type_offerings', {
          provider,
          query: {
            location_type: 'availability-zone',
            filter: [
              { name: 'location', values: [zone] },
              { name: 'instance-type', values: names },
            ],
          },
          postcondition: [offered(group.name, zone, names)],
        }),
    );
    this.dependables = group.instanceTypes.map(
      (type) =>
        new Lookup(this, type.name, 'aws_ec2_instance_type', {
          provider,
          query: { instance_type: type.name },
          // For a type that the region lacks, the offerings' message is clearer than the provider's.
          dependsOn: offerings,
          postcondition: matchesCatalog(type),
        }),
    );
  }
}

function offered(group: string, zone: string, names: readonly string[]): Postcondition {
  const missing = `setsubtract(${JSON.stringify(names)}, self.instance_types)`;
  return {
    condition: `\${length(${missing}) == 0}`,
    errorMessage: `${zone} does not offer \${join(", ", ${missing})}. Remove the type or the zone from nodeGroups.${group}.`,
  };
}

function matchesCatalog(type: NamedInstanceType): Postcondition[] {
  const facts = [
    ['network interfaces on its default card', DEFAULT_CARD_ENIS, type.enis],
    ['addresses an interface', 'self.maximum_ipv4_addresses_per_interface', type.addressesPerEni],
    ['vCPUs', 'self.default_vcpus', type.vcpus],
  ] as const;
  return facts.map(([what, actual, planned]) => ({
    condition: `\${${actual} == ${planned}}`,
    errorMessage:
      `EC2 gives ${type.name} \${${actual}} ${what}, but the plan counts ${planned}. ` +
      'Run `eks-headroom catalog refresh` and name its file in the spec, or correct `instanceTypeFacts`.',
  }));
}
