import { findInstanceType } from '../../catalog/lookup';
import { didYouMean } from '../../catalog/nearest';
import { checkNetwork, checkZones } from './check-network';
import { type FindingCode, FINDINGS, RETIRED_CODES } from '../finding-codes';
import { AUDIT_TAG_PREFIX, ENI_CONFIG_LABEL, isKarpenterLabel } from '../spec/kubernetes-names';
import { unknownTypeProblem } from '../node/instance-type';
import { checkRepeats, type Problem, Problems, throwIfAny } from '../validation/problems';
import { clusterSpecSchema } from './schema';
import { checkSchema, isWithin, tokenProblem } from '../validation/schema-problems';
import { KARPENTER_BUDGET_PERCENT, type SpareNodesSpec } from '../spec/node-spec';
import type { ClusterSpec, NodeGroupSpec } from '../spec/cluster-spec';
import { isToken } from '../validation/tokens';
import { formatNumber, formatValue } from '../util/format';
import { regionOf } from '../network/zones';
import { sum } from '../util/arithmetic';

/** Whether the schema accepted the value at a path, so that it can be compared with others. */
type IsValid = (...path: Problem['path']) => boolean;

/** Returns the input as a spec, or throws one error with all of its problems. */
export function checkSpec(input: unknown): ClusterSpec {
  const { problems: found, invalidPaths } = checkSchema(clusterSpecSchema, input);
  const remedy = 'In code, give the catalog itself: `catalog: readCatalog(path)`.';
  const problems = new Problems(found.map((each) => (String(each.path) === 'catalog' ? { ...each, remedy } : each)));
  const valid: IsValid = (...path) => !invalidPaths.some((bad) => isWithin(bad, path) || isWithin(path, bad));
  const spec = input as ClusterSpec;

  if (valid('zones')) checkRegion(spec.zones, problems.at('zones'));
  if (valid('zones') && valid('network') && valid('cni')) checkNetwork(spec, problems);
  if (valid('acknowledge')) spec.acknowledge?.forEach((code, at) => checkCode(code, problems.at('acknowledge', at)));
  const isMapAt: IsValid = (...path) => !invalidPaths.some((bad) => isWithin(path, bad));
  for (const [name, group] of isMapAt('nodeGroups') ? Object.entries(spec.nodeGroups) : []) {
    if (isMapAt('nodeGroups', name)) checkGroup(spec, group, problems.at('nodeGroups', name), valid);
  }
  if (valid('maxTotalNodes') && valid('nodeGroups')) {
    problems.found.push(...totalNodesProblems(spec.maxTotalNodes, Object.values(spec.nodeGroups)));
  }
  throwIfAny(problems.found);
  return spec;
}

function checkRegion(zones: readonly string[], problems: Problems): void {
  checkRepeats(zones, problems);
  const region = regionOf(zones);
  zones.forEach((zone, at) => {
    if (regionOf([zone]) !== region)
      problems.at(at).add(`${formatValue(zone)} is not in ${region}.`, 'Use one region.');
  });
}

function checkCode(code: string, problems: Problems): void {
  if (RETIRED_CODES.includes(code)) return;
  if (!Object.hasOwn(FINDINGS, code)) {
    const remedy = `${didYouMean(code, Object.keys(FINDINGS))}Copy the code from the finding.`;
    problems.add(`${formatValue(code)} is not a finding code.`, remedy);
  } else if (FINDINGS[code as FindingCode].fatal) {
    problems.add(`${formatValue(code)} means that the cluster cannot work.`, "Apply the finding's fix.");
  }
}

function checkGroup(spec: ClusterSpec, given: NodeGroupSpec, problems: Problems, isValid: IsValid): void {
  const valid = (...keys: string[]): boolean => keys.every((key) => isValid(...problems.path, key));
  const add = (key: string, message: string, remedy: string): void => problems.at(key).add(message, remedy);
  // A field that the schema refused has its problem already, and is left out here.
  const group: Partial<NodeGroupSpec> = Object.fromEntries(Object.entries(given).filter(([key]) => valid(key)));
  const { kind, os = 'al2023', instanceTypes, maxNodes = Infinity, limits, minNodes = 0, maxUnavailable = 1 } = group;

  if (Array.isArray(instanceTypes) && isValid('catalog') && isValid('instanceTypeFacts')) {
    instanceTypes.forEach((name: string, index) => {
      const path = [...problems.path, 'instanceTypes', index];
      if (isToken(name)) problems.found.push(tokenProblem(path));
      else if (!findInstanceType(name, spec)) problems.found.push(unknownTypeProblem(name, path, spec));
    });
    checkRepeats(instanceTypes, problems.at('instanceTypes'));
  }
  if (isValid('zones')) checkZones(group.zones, spec, problems.at('zones'));

  if (valid('maxNodes', 'limits') && !limits && !group.maxNodes) {
    add('maxNodes', 'It is missing.', kind === 'karpenter' ? 'Add it, or `limits`.' : 'Add it.');
  }
  if (limits && group.maxNodes) add('limits', 'It takes the place of maxNodes.', 'Give only one of them.');
  if (limits && !Object.values(limits).some(Boolean)) add('limits', 'It is empty.', 'Give cpu, memory or pods.');
  for (const [key, nodes] of Object.entries({ minNodes, spareNodes: spareNodesOf(group)?.count ?? 0 })) {
    if (nodes > maxNodes) add(key, `${nodes} is above maxNodes, ${maxNodes}.`, 'Lower it, or raise maxNodes.');
  }

  if (kind === 'karpenter') {
    if (minNodes > 0) add('minNodes', 'Karpenter keeps no minimum.', 'Remove it, or use a managed group.');
    if (typeof maxUnavailable === 'string' || (!given.limits && maxUnavailable !== 1)) {
      const message = `It does not apply to Karpenter, which replaces ${KARPENTER_BUDGET_PERCENT}% of a NodePool at a time.`;
      add('maxUnavailable', message, 'Remove it. A group with `limits` takes a number of nodes here.');
    }
  } else if (valid('kind')) {
    if (limits) add('limits', 'It is for Karpenter groups.', "Give maxNodes instead, or kind: 'karpenter'.");
    if (new Set([group.capacityType].flat()).size > 1) {
      add('capacityType', 'Only Karpenter falls back from Spot to On-Demand.', 'Give one, and make a group for each.');
    }
  }
  if (valid('kind') && group.rollingUpdate && kind !== 'self-managed') {
    add('rollingUpdate', 'It is for self-managed groups: the other kinds roll and drain by themselves.', 'Remove it.');
  }

  if (group.securityGroupPods && isValid('cni') && !spec.cni?.podSecurityGroups) {
    add('securityGroupPods', 'Pod security groups are off.', 'Remove it, or set cni.podSecurityGroups.');
  }
  const [target, other] = (['warmIpTarget', 'minimumIpTarget'] as const).filter((key) => given[key] !== undefined);
  if (target && valid(target) && isValid('cni')) {
    if (!spec.cni?.perGroup) add(target, 'All groups share the warm targets.', 'Remove it, or set cni.perGroup: true.');
    else if (os !== 'al2023') add(target, 'Only AL2023 nodes can have their own.', 'Remove it.');
    if (!other) add(target, "A group's targets come as a pair.", 'Give warmIpTarget and minimumIpTarget.');
  }
  if (valid('os') && os !== 'windows' && (group.maxPods ?? Infinity) < 3) {
    const message = `aws-node and kube-proxy count as 2 pods, so ${group.maxPods} leaves room for no other.`;
    add('maxPods', message, 'Give 3 or more.');
  }
  if (group.instanceStore && os === 'windows') {
    add('instanceStore', 'The Windows AMIs cannot put pods on local disks.', 'Remove it, or use a Linux os.');
  }

  checkRepeats(group.taints?.map(({ key, effect }) => `${key}:${effect}`) ?? [], problems.at('taints'));
  for (const key of Object.keys(group.labels ?? {})) {
    const karpenters = kind === 'karpenter' && isKarpenterLabel(key);
    if (!karpenters && !key.startsWith(AUDIT_TAG_PREFIX) && key !== ENI_CONFIG_LABEL) continue;
    problems
      .at('labels', key)
      .add(`${karpenters ? 'Karpenter' : 'This library'} sets this label itself.`, 'Remove it.');
  }
}

/** `spareNodes` in its long form, or nothing if it keeps none. */
export function spareNodesOf({ spareNodes = 0 }: Partial<NodeGroupSpec>): Required<SpareNodesSpec> | undefined {
  const { count, prePullImages = [] } = typeof spareNodes === 'number' ? { count: spareNodes } : spareNodes;
  return count > 0 ? { count, prePullImages } : undefined;
}

/** The nodes of Cluster Autoscaler's groups that run even with no workload. Spare nodes may be the minimum's. */
export function alwaysRunningNodes(groups: readonly NodeGroupSpec[]): number {
  const scaled = groups.filter(({ kind }) => kind !== 'karpenter');
  return sum(scaled, (group) => Math.max(group.minNodes ?? 0, spareNodesOf(group)?.count ?? 0));
}

/** AWS launches a group's minimum whatever the autoscaler's cap, so the subnets would be sized for too few nodes. */
export function totalNodesProblems(maxTotalNodes: number | undefined, groups: readonly NodeGroupSpec[]): Problem[] {
  const running = alwaysRunningNodes(groups);
  if (maxTotalNodes === undefined || running <= maxTotalNodes) return [];
  const message = `${formatNumber(maxTotalNodes)} is below the ${formatNumber(running)} nodes that the groups' minNodes and spareNodes keep running.`;
  return [{ path: ['maxTotalNodes'], message, remedy: `Give ${running} or more, or lower those.` }];
}
