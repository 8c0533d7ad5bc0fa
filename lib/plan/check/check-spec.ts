import { findInstanceType } from '../../catalog/lookup';
import { didYouMean } from '../../catalog/nearest';
import { networkProblems } from './check-network';
import { type FindingCode, FINDINGS, RETIRED_CODES } from '../finding-codes';
import { AUDIT_TAG_PREFIX, ENI_CONFIG_LABEL, isKarpenterLabel } from '../spec/kubernetes-names';
import { unknownTypeProblem } from '../node/instance-type';
import { type Problem, throwIfAny } from '../validation/problems';
import { clusterSpecSchema } from './schema';
import { checkSchema, isWithin, tokenProblem } from '../validation/schema-problems';
import { KARPENTER_BUDGET_PERCENT, type SpareNodesSpec } from '../spec/node-spec';
import type { ClusterSpec, NodeGroupSpec } from '../spec/cluster-spec';
import { isToken } from '../validation/tokens';
import { formatNumber, formatValue } from '../util/format';
import { regionOf, repeatProblems, zoneListProblems } from '../network/zones';
import { sum } from '../util/arithmetic';

type Path = Problem['path'];
/** Whether the schema accepted the value at a path, so that it can be compared with others. */
type IsValid = (...path: Path) => boolean;

/** Returns the input as a spec, or throws one error with all of its problems. */
export function checkSpec(input: unknown): ClusterSpec {
  const { problems: schemaProblems, invalidPaths } = checkSchema(clusterSpecSchema, input);
  const problems = schemaProblems.map(explainCatalogPath);
  const valid: IsValid = (...path) => !invalidPaths.some((bad) => isWithin(bad, path) || isWithin(path, bad));
  const spec = input as ClusterSpec;

  if (valid('zones')) problems.push(...zoneProblems(spec.zones));
  if (valid('zones') && valid('network') && valid('cni')) problems.push(...networkProblems(spec));
  if (valid('acknowledge')) problems.push(...(spec.acknowledge ?? []).flatMap(acknowledgeProblems));
  if (!invalidPaths.some((bad) => isWithin(['nodeGroups'], bad))) {
    for (const [name, group] of Object.entries(spec.nodeGroups)) {
      problems.push(...groupProblems(spec, group, ['nodeGroups', name], valid));
    }
  }
  if (valid('maxTotalNodes') && valid('nodeGroups')) {
    problems.push(...totalNodesProblems(spec.maxTotalNodes, Object.values(spec.nodeGroups)));
  }
  throwIfAny(problems);
  return spec;
}

function explainCatalogPath(problem: Problem): Problem {
  if (problem.path.length !== 1 || problem.path[0] !== 'catalog') return problem;
  return { ...problem, remedy: 'In code, give the catalog itself: `catalog: readCatalog(path)`.' };
}

function zoneProblems(zones: readonly string[]): Problem[] {
  const region = regionOf(zones);
  const foreign = zones.flatMap((zone, index) => {
    if (regionOf([zone]) === region) return [];
    return { path: ['zones', index], message: `${formatValue(zone)} is not in ${region}.`, remedy: 'Use one region.' };
  });
  return [...repeatProblems(zones, ['zones']), ...foreign];
}

function acknowledgeProblems(code: string, index: number): Problem[] {
  const path = ['acknowledge', index];
  if (RETIRED_CODES.includes(code)) return [];
  if (!Object.hasOwn(FINDINGS, code)) {
    const remedy = `${didYouMean(code, Object.keys(FINDINGS))}Copy the code from the finding.`;
    return [{ path, message: `${formatValue(code)} is not a finding code.`, remedy }];
  }
  if (!FINDINGS[code as FindingCode].fatal) return [];
  return [
    { path, message: `${formatValue(code)} means that the cluster cannot work.`, remedy: "Apply the finding's fix." },
  ];
}

function groupProblems(spec: ClusterSpec, group: NodeGroupSpec, path: Path, isValid: IsValid): Problem[] {
  const valid = (...keys: (keyof NodeGroupSpec)[]): boolean => keys.every((key) => isValid(...path, key));
  const problems: Problem[] = [];
  const add = (keys: Path, message: string, remedy: string): void => {
    problems.push({ path: [...path, ...keys], message, remedy });
  };

  if (valid('instanceTypes') && isValid('catalog') && isValid('instanceTypeFacts')) {
    problems.push(...typeProblems(spec, group.instanceTypes, [...path, 'instanceTypes']));
  }
  if (valid('zones') && isValid('zones')) problems.push(...zoneListProblems(group.zones, spec, [...path, 'zones']));
  if (valid('maxNodes', 'limits')) {
    const { maxNodes, limits, kind } = group;
    if (!limits && !maxNodes)
      add(['maxNodes'], 'It is missing.', kind === 'karpenter' ? 'Add it, or `limits`.' : 'Add it.');
    if (limits && maxNodes) add(['limits'], 'It takes the place of maxNodes.', 'Give only one of them.');
    if (limits && !Object.values(limits).some(Boolean)) add(['limits'], 'It is empty.', 'Give cpu, memory or pods.');
  }
  if (valid('kind', 'limits', 'capacityType') && group.kind !== 'karpenter') {
    if (group.limits) add(['limits'], 'It is for Karpenter groups.', "Give maxNodes instead, or kind: 'karpenter'.");
    if (new Set([group.capacityType].flat()).size > 1) {
      add(
        ['capacityType'],
        'Only Karpenter falls back from Spot to On-Demand.',
        'Give one, and make a group for each.',
      );
    }
  }
  if (valid('minNodes', 'maxNodes') && (group.minNodes ?? 0) > (group.maxNodes ?? Infinity)) {
    add(['minNodes'], `${group.minNodes} is above maxNodes, ${group.maxNodes}.`, 'Lower it, or raise maxNodes.');
  }
  if (valid('kind', 'minNodes', 'maxUnavailable') && group.kind === 'karpenter') {
    if (group.minNodes) add(['minNodes'], 'Karpenter keeps no minimum.', 'Remove it, or use a managed group.');
    if (group.limits ? typeof group.maxUnavailable === 'string' : (group.maxUnavailable ?? 1) !== 1) {
      add(
        ['maxUnavailable'],
        `It does not apply to Karpenter, which replaces ${KARPENTER_BUDGET_PERCENT}% of a NodePool at a time.`,
        'Remove it. A group with `limits` takes a number of nodes here.',
      );
    }
  }
  if (valid('kind', 'rollingUpdate') && group.rollingUpdate && group.kind !== 'self-managed') {
    add(
      ['rollingUpdate'],
      'It is for self-managed groups: the other kinds roll and drain by themselves.',
      'Remove it.',
    );
  }
  if (valid('securityGroupPods') && isValid('cni') && group.securityGroupPods && !spec.cni?.podSecurityGroups) {
    add(['securityGroupPods'], 'Pod security groups are off.', 'Remove it, or set cni.podSecurityGroups.');
  }
  const [target, ...others] = (['warmIpTarget', 'minimumIpTarget'] as const).filter(
    (key) => valid(key) && group[key] !== undefined,
  );
  if (target && valid('warmIpTarget', 'minimumIpTarget', 'os') && isValid('cni')) {
    if (!spec.cni?.perGroup)
      add([target], 'All groups share the warm targets.', 'Remove it, or set cni.perGroup: true.');
    else if ((group.os ?? 'al2023') !== 'al2023') add([target], 'Only AL2023 nodes can have their own.', 'Remove it.');
    if (others.length === 0)
      add([target], "A group's targets come as a pair.", 'Give warmIpTarget and minimumIpTarget.');
  }
  if (valid('maxPods', 'os') && group.os !== 'windows' && (group.maxPods ?? Infinity) < 3) {
    add(
      ['maxPods'],
      `aws-node and kube-proxy count as 2 pods, so ${group.maxPods} leaves room for no other.`,
      'Give 3 or more.',
    );
  }
  const spare = valid('spareNodes', 'maxNodes') ? spareNodesOf(group) : undefined;
  if (spare && spare.count > (group.maxNodes ?? Infinity)) {
    add(['spareNodes'], `${spare.count} is above maxNodes, ${group.maxNodes}.`, 'Lower it, or raise maxNodes.');
  }
  if (valid('instanceStore', 'os') && group.instanceStore && group.os === 'windows') {
    add(['instanceStore'], 'The Windows AMIs cannot put pods on local disks.', 'Remove it, or use a Linux os.');
  }
  if (valid('taints')) {
    const taints = (group.taints ?? []).map(({ key, effect }) => `${key}:${effect}`);
    problems.push(...repeatProblems(taints, [...path, 'taints']));
  }
  for (const key of valid('labels', 'kind') ? Object.keys(group.labels ?? {}) : []) {
    const karpenters = group.kind === 'karpenter' && isKarpenterLabel(key);
    if (karpenters || key.startsWith(AUDIT_TAG_PREFIX) || key === ENI_CONFIG_LABEL) {
      add(['labels', key], `${karpenters ? 'Karpenter' : 'This library'} sets this label itself.`, 'Remove it.');
    }
  }
  return problems;
}

function typeProblems(spec: ClusterSpec, types: NodeGroupSpec['instanceTypes'], path: Path): Problem[] {
  if (!Array.isArray(types)) return [];
  const unknown = types.flatMap((name: string, index) => {
    if (isToken(name)) return tokenProblem([...path, index]);
    return findInstanceType(name, spec) ? [] : unknownTypeProblem(name, [...path, index], spec);
  });
  return [...unknown, ...repeatProblems(types, path)];
}

/** `spareNodes` in its long form, or nothing if it keeps none. */
export function spareNodesOf({ spareNodes = 0 }: NodeGroupSpec): Required<SpareNodesSpec> | undefined {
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
