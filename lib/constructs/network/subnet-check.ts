import { type ITerraformDependable, type Precondition, type TerraformProvider, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import type { SubnetPlan } from '../../plan/cluster-plan';
import { AWS_RESERVED } from '../../plan/util/cidr';
import { formatNumber } from '../../plan/util/format';
import { constructError } from '../checks';
import { condition, Lookup, terraformData } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import type { SubnetIds, SubnetProps } from '../wiring';
import type { CommonProps } from '../common-props';

/** The id of one of the plan's subnets: from `subnetIds`, else as the spec states it. */
export function subnetIdOf(scope: Construct, subnet: SubnetPlan, subnetIds?: SubnetIds): string {
  const id = subnetIds?.[subnet.key] ?? subnet.id;
  if (id) return id;
  throw constructError(
    scope,
    `subnet ${subnet.key} has no id. Give it an \`id\` in \`network.subnets\`, or pass the \`subnetIds\` of a SizedVpc.`,
  );
}

/** The ids of the pod subnets, by the name of each one's ENIConfig. */
export function podSubnetIds(scope: Construct, { plan, subnetIds }: SubnetProps): Record<string, string> {
  return Object.fromEntries(
    plan.subnets.flatMap((each) => (each.eniConfig ? [[each.eniConfig, subnetIdOf(scope, each, subnetIds)]] : [])),
  );
}

/**
 * Has `terraform plan` check that existing subnets are what the plan took them to be. However often it is called, a
 * stack has one check for a cluster. Resources that take IPs should depend on what it returns.
 */
export function checkSubnets(scope: Construct, props: SubnetProps & CommonProps): ITerraformDependable[] {
  const { plan, subnetIds, provider } = props;
  if (!plan.existingNetwork) return [];
  const subnets = plan.subnets.flatMap((subnet) => {
    const id = subnet.role !== 'public' && (subnetIds?.[subnet.key] ?? subnet.id);
    return id ? { subnet, id } : [];
  });
  if (subnets.length === 0) return [];
  const stack = TerraformStack.of(scope);
  const name = `EksHeadroomSubnets${provider?.alias ? `-${provider.alias}` : ''}--${plan.name}`;
  const check = (stack.node.tryFindChild(name) as SubnetCheck | undefined) ?? new SubnetCheck(stack, name);
  for (const { subnet, id } of subnets) check.add(subnet, id, provider);
  return [check.holder];
}

class SubnetCheck extends Construct {
  readonly holder = terraformData(this, 'Check', {});
  private readonly checked = new Map<string, { subnet: SubnetPlan; real: Lookup; conditions: Precondition[] }>();

  add(subnet: SubnetPlan, id: string, provider?: TerraformProvider): void {
    const earlier = this.checked.get(`${subnet.key} ${id}`);
    // A group added later raises the demand; an older plan must not lower it again.
    if (earlier && (earlier.subnet === subnet || earlier.subnet.worstCase > subnet.worstCase)) return;
    // Two plans for one cluster may give the same key to different subnets.
    const unique = this.node.tryFindChild(subnet.key) ? `${subnet.key}--${this.checked.size}` : subnet.key;
    const real = earlier?.real ?? new Lookup(this, unique, 'aws_subnet', { query: { id: literal(id) }, provider });
    this.checked.set(`${subnet.key} ${id}`, { subnet, real, conditions: conditions(subnet, real) });
    this.holder.lifecycle = { precondition: [...this.checked.values()].flatMap((each) => each.conditions) };
  }
}

function conditions(subnet: SubnetPlan, real: Lookup): Precondition[] {
  const [id, block, realZone] = ['id', 'cidr_block', 'availability_zone'].map((key) => real.getStringAttribute(key));
  const { zone, cidr, requiredPrefixLength: length, worstCase, prefixBlocks } = subnet;
  const named = `Subnet ${id} (${block})`;
  const correct = 'Correct it in network.subnets.';
  const inZone = condition(`${realZone} == "${zone}"`, `${named} is in ${realZone}, not ${zone}. ${correct}`);
  if (cidr) return [inZone, condition(`${block} == "${cidr}"`, `${named} was planned as ${cidr}. ${correct}`)];
  if (length === undefined) return [inZone];

  const realLength = `tonumber(split("/", ${block})[1])`;
  const blocks = prefixBlocks ? `, as ${formatNumber(prefixBlocks.worstCase)} free aligned /28s` : '';
  const tooSmall =
    `${id} (${block}) has \${pow(2, 32 - ${realLength}) - ${AWS_RESERVED}} usable addresses. ` +
    `The worst case needs ${formatNumber(worstCase)} addresses${blocks}, with full nodes and an upgrade under way: ` +
    `a /${length} or larger. Use a larger subnet, or lower maxNodes or maxPods. ` +
    'Give its cidr in network.subnets to have the limits that fit worked out.';
  return [inZone, condition(`${realLength} <= ${length}`, tooSmall)];
}
