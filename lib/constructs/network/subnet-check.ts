import {
  type ITerraformDependable,
  type Precondition,
  type TerraformProvider,
  type TerraformResource,
  TerraformStack,
} from 'cdktf';
import { Construct, type IConstruct } from 'constructs';
import type { ClusterPlan, SubnetPlan } from '../../plan/cluster-plan';
import { AWS_RESERVED } from '../../plan/util/cidr';
import { formatNumber } from '../../plan/util/format';
import { constructError } from '../checks';
import { condition, Lookup, terraformData } from '../terraform/blocks';
import { literal } from '../terraform/escape';
import type { SubnetIds } from '../wiring';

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
export function podSubnetIds(scope: Construct, plan: ClusterPlan, subnetIds?: SubnetIds): Record<string, string> {
  return Object.fromEntries(
    plan.subnets.flatMap((each) => (each.eniConfig ? [[each.eniConfig, subnetIdOf(scope, each, subnetIds)]] : [])),
  );
}

/**
 * Has `terraform plan` check that existing subnets are what the plan took them to be. However often it is called, a
 * stack has one check for a cluster. Resources that take IPs should depend on what it returns.
 */
export function checkSubnets(
  scope: Construct,
  plan: ClusterPlan,
  subnetIds?: SubnetIds,
  provider?: TerraformProvider,
): ITerraformDependable[] {
  if (!plan.existingNetwork) return [];
  const subnets = plan.subnets.flatMap((subnet) => {
    const id = subnet.role !== 'public' && (subnetIds?.[subnet.key] ?? subnet.id);
    return id ? { subnet, id } : [];
  });
  if (subnets.length === 0) return [];
  const stack = TerraformStack.of(scope);
  const name = `EksHeadroomSubnets${provider?.alias ? `-${provider.alias}` : ''}--${plan.name}`;
  const check = stack.node.tryFindChild(name) ?? new Construct(stack, name);
  const checked = checkedBy.get(check) ?? new Map<string, Checked>();
  checkedBy.set(check, checked);
  for (const { subnet, id } of subnets) {
    const earlier = checked.get(`${subnet.key} ${id}`);
    // A group added later raises the demand; an older plan must not lower it again.
    if (earlier && (earlier.subnet === subnet || earlier.subnet.worstCase > subnet.worstCase)) continue;
    // Two plans for one cluster may give the same key to different subnets.
    const unique = check.node.tryFindChild(subnet.key) ? `${subnet.key}--${checked.size}` : subnet.key;
    const real = earlier?.real ?? new Lookup(check, unique, 'aws_subnet', { query: { id: literal(id) }, provider });
    checked.set(`${subnet.key} ${id}`, { subnet, real, conditions: conditions(subnet, real) });
  }
  const holder =
    (check.node.tryFindChild('Check') as TerraformResource | undefined) ?? terraformData(check, 'Check', {});
  holder.lifecycle = { precondition: [...checked.values()].flatMap((each) => each.conditions) };
  return [holder];
}

interface Checked {
  readonly subnet: SubnetPlan;
  readonly real: Lookup;
  readonly conditions: Precondition[];
}

const checkedBy = new WeakMap<IConstruct, Map<string, Checked>>();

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
