import { KARPENTER_BUDGET_PERCENT } from '../spec/node-spec';
import { rollMinutes } from '../placement/upgrade-surge';
import { isSame, type LockedCluster, type LockedGroup, type LockedPlacement } from '../spec/lock';
import { maxOf, sum } from '../util/arithmetic';
import { formatCount, formatDuration, formatLimits, formatList, formatNumber } from '../util/format';

/** From the mildest to the gravest. */
export const CHANGE_KINDS = [
  'add',
  'in-place',
  'restart-aws-node',
  'roll',
  'replace-group',
  'remove-nodes',
  'refused',
] as const;

/**
 * What an edit does to a running cluster. `remove-nodes` takes nodes away if any run there. `refused` would replace the
 * cluster or a subnet, or is an upgrade that EKS does not allow.
 */
export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** One effect of an edit. */
export interface Change {
  /** What happens. */
  readonly kind: ChangeKind;
  /** Where in the spec the cause lies. */
  readonly path: string;
  /** What happens, with the numbers. */
  readonly message: string;
  /** For `remove-nodes` and `refused`: the safe route. */
  readonly fix?: string;
  /** For `roll` and `replace-group`: the most nodes that are replaced. */
  readonly nodes?: number;
  /** For `roll`: a rough estimate of how long it takes with the group at its maximum. */
  readonly minutes?: number;
}

export function change(kind: ChangeKind, path: string, message: string, fix?: string): Change {
  return { kind, path, message, ...(fix && { fix }) };
}

/** The names of the settings whose values differ. */
export const changedSettings = (before: Record<string, unknown>, after: Record<string, unknown>): string[] =>
  Object.keys({ ...before, ...after }).filter((name) => !isSame(before[name], after[name]));

/** A zone's group or a NodePool that exists both before and after the edit. */
interface Kept {
  readonly key: string;
  readonly was: LockedPlacement;
  readonly is: LockedPlacement;
}

interface GroupEdit {
  readonly path: string;
  readonly before: LockedGroup;
  readonly after: LockedGroup;
  readonly kept: readonly Kept[];
  /** The whole cluster, before and after. */
  readonly clusters: readonly [LockedCluster, LockedCluster];
}

const NEW_GROUP = 'Add a group under a new name, drain the old one, and then remove it.';
const DRAIN = 'Cordon and drain those nodes first.';
/** A new group alone is no route when the cause is cluster-wide, such as `ipMode`: it must have its max-pods already. */
const RENAMED_POOL =
  `A NodePool is named for its max-pods, or for having \`limits\`, so keep those as they were. Or: ${NEW_GROUP} ` +
  'If a `cni` setting is the cause, do that first, and give the new group the lower of the two values as maxPods.';

const nodesOf = ({ placements }: LockedGroup): number => sum(Object.values(placements), ({ maxNodes }) => maxNodes);
const upTo = (nodes: number): string => `up to ${formatCount(nodes, 'node')}`;

export function groupChanges(before: LockedCluster, after: LockedCluster): Change[] {
  const [was, is] = [new Map(Object.entries(before.nodeGroups)), new Map(Object.entries(after.nodeGroups))];
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((name) => {
    const [old, next, path] = [was.get(name), is.get(name), `nodeGroups.${name}`];
    if (!old) return next ? change('add', path, `Adds a ${next.kind} group of ${upTo(nodesOf(next))}.`) : [];
    if (!next) return change('remove-nodes', path, `Removes the group, with ${upTo(nodesOf(old))}.`, DRAIN);
    const kept = Object.entries(old.placements).flatMap(([key, placement]) =>
      next.placements[key] ? { key, was: placement, is: next.placements[key] } : [],
    );
    return editedGroup({ path, before: old, after: next, kept, clusters: [before, after] });
  });
}

function editedGroup(edit: GroupEdit): Change[] {
  const { path, before, after } = edit;
  const field = replacingField(edit);
  const limits = [...capacityChanges(edit)];
  if (!field) return [...limits, ...lostZones(edit), ...newNodeSettings(edit), ...inPlace(edit)];
  const nodes = nodesOf(before);
  // Only EKS drains a group that is deleted, and Terraform cannot order that after a NodePool's first nodes.
  if (before.kind !== 'managed' || after.kind === 'karpenter') {
    const message = `Replaces the ${before.kind} group, and removes ${upTo(nodes)} before others can take their pods.`;
    return [change('remove-nodes', `${path}.${field}`, message, NEW_GROUP)];
  }
  const message = `Replaces the group. Each zone's successor starts first, and EKS then drains ${upTo(nodes)}.`;
  return [{ ...change('replace-group', `${path}.${field}`, message), nodes }, ...limits];
}

/**
 * The spec field whose change makes Terraform replace the group, if any. Follows the attributes that force a new
 * resource in terraform-provider-aws v6.25, internal/service/eks/node_group.go and autoscaling/group.go.
 */
function replacingField({ before, after, kept }: GroupEdit): string | undefined {
  const differs = (of: (group: LockedGroup) => unknown): boolean => !isSame(of(before), of(after));
  if (before.kind !== after.kind) return 'kind';
  // Windows nodes have another kind of access entry, and so another role.
  if (differs(({ os }) => os === 'windows')) return 'os';
  if (after.kind === 'karpenter') return undefined;
  // Bottlerocket waits in a warm pool by itself. Other groups need a lifecycle hook, which only creation can add.
  const needsHook = ({ hasWarmPool, os }: LockedGroup): boolean => hasWarmPool && os !== 'bottlerocket';
  if (after.kind === 'self-managed') return differs(needsHook) ? 'warmPool' : undefined;
  // With EFA each zone has a launch template of its own, and a managed group cannot move to another template.
  if (differs(({ nodeSettings }) => nodeSettings.efaInterfaces !== undefined)) return 'efa';
  if (kept.some(({ was, is }) => !isSame(was.nodeSubnets, is.nodeSubnets))) return 'subnets';
  return (['instanceTypes', 'capacityType'] as const).find((field) => differs((group) => group[field]));
}

/** A NodePool spans its group's zones, so it loses a zone and keeps its name and limit. */
function lostZones({ path, after, kept, clusters }: GroupEdit): Change[] {
  const zonesOf = ({ nodeSubnets }: LockedPlacement): string[] =>
    nodeSubnets.flatMap((key) => clusters[0].subnets[key]?.zone ?? clusters[1].subnets[key]?.zone ?? []);
  if (after.kind !== 'karpenter') return [];
  const lost = new Set(kept.flatMap(({ was, is }) => zonesOf(was).filter((zone) => !zonesOf(is).includes(zone))));
  if (lost.size === 0) return [];
  const message = `Takes the group out of ${formatList([...lost])}. Karpenter removes its nodes there, and pods with a volume there cannot move.`;
  return [change('remove-nodes', `${path}.zones`, message, DRAIN)];
}

const fromTo = (field: 'minNodes' | 'maxNodes' | 'warmPoolSize', kept: readonly Kept[]): string =>
  formatList(kept.map(({ key, was, is }) => `${key} from ${formatNumber(was[field])} to ${formatNumber(is[field])}`));

const partsOf = ({ kind }: LockedGroup, count: number): string =>
  kind !== 'karpenter' ? 'the group in' : count === 1 ? 'the NodePool' : 'the NodePools';

/** The zones' groups or NodePools that one side of an edit has and the other lacks. */
const onlyIn = (group: LockedGroup, other: LockedGroup): [key: string, placement: LockedPlacement][] =>
  Object.entries(group.placements).filter(([key]) => !other.placements[key]);

function* capacityChanges({ path, before, after, kept }: GroupEdit): Generator<Change> {
  const fallen = kept.filter(({ was, is }) => !is.mix && is.maxNodes < was.maxNodes);
  if (fallen.length > 0) {
    const fix = 'Drain and remove any nodes above the new limits first.';
    yield change('remove-nodes', `${path}.maxNodes`, `Lowers the limit of ${fromTo('maxNodes', fallen)}.`, fix);
  }
  const [removed, added] = [onlyIn(before, after), onlyIn(after, before)];
  if (removed.length > 0) {
    const nodes = upTo(sum(removed, ([, { maxNodes }]) => maxNodes));
    const message = `Removes ${partsOf(after, removed.length)} ${formatList(removed.map(([key]) => key))}, with ${nodes}.`;
    const hasLimits = before.groupSettings.limits ?? after.groupSettings.limits;
    const field = hasLimits ? 'limits' : after.maxNodes < before.maxNodes ? 'maxNodes' : 'placements';
    const isRenamed = after.kind === 'karpenter' && added.length > 0;
    yield change('remove-nodes', `${path}.${field}`, message, isRenamed ? RENAMED_POOL : DRAIN);
  }
  const limits = formatList(added.map(([key, { maxNodes }]) => `${key} (${upTo(maxNodes)})`));
  if (added.length > 0) yield change('add', path, `Adds ${partsOf(after, added.length)} ${limits}.`);
}

/** Whether nodes that met the old list can fail the new one. */
const narrows = (was: readonly string[], is: readonly string[]): boolean => was.some((each) => !is.includes(each));

function changedNodeSettings({ before, after, kept, clusters }: GroupEdit): string[] {
  const differs = (of: (placement: LockedPlacement) => readonly string[]): boolean =>
    kept.some(({ was, is }) => (after.kind === 'karpenter' ? narrows(of(was), of(is)) : !isSame(of(was), of(is))));
  const losesFallback = before.groupSettings.onDemandFallback && !after.groupSettings.onDemandFallback;
  const changed = {
    kubernetesVersion: before.kubernetesVersion !== after.kubernetesVersion,
    os: before.os !== after.os,
    capacityType: before.capacityType !== after.capacityType || (losesFallback && after.capacityType === 'spot'),
    'IP mode': clusters[0].ipMode !== clusters[1].ipMode,
    'cni.customNetworking': kept.some(({ was, is }) => (was.podSubnets.length === 0) !== (is.podSubnets.length === 0)),
    maxPods: kept.some(({ was, is }) =>
      is.mix ? !isSame(was.mix?.kubelet, is.mix.kubelet) : was.maxPods !== is.maxPods,
    ),
    instanceTypes: differs(({ instanceTypes }) => instanceTypes),
    subnets: differs(({ nodeSubnets }) => nodeSubnets),
  };
  const names = Object.entries(changed).flatMap(([name, isChanged]) => (isChanged ? name : []));
  return [...names, ...changedSettings(before.nodeSettings, after.nodeSettings)];
}

function newNodeSettings(edit: GroupEdit): Change[] {
  const { path, after, kept } = edit;
  const settings = changedNodeSettings(edit).join(', ');
  if (settings === '' || kept.length === 0) return [];
  if (after.kind === 'self-managed' && !after.groupSettings.rollingUpdate) {
    const message = `Only new nodes get the new ${settings}. Drain and terminate the others yourself.`;
    return [change('in-place', path, message)];
  }
  const nodes = sum(kept, ({ was }) => was.maxNodes);
  // The guard sets new limits before the roll, so the new maxUnavailable governs it.
  const atOnce = ({ maxNodes, maxUnavailable, mix }: LockedPlacement): number =>
    after.kind === 'karpenter' && !mix ? Math.ceil((maxNodes * KARPENTER_BUDGET_PERCENT) / 100) || 1 : maxUnavailable;
  const minutes = maxOf(kept, ({ was, is }) =>
    rollMinutes(was.maxNodes, atOnce({ ...was, maxUnavailable: is.maxUnavailable })),
  );
  const message = `Rolls ${upTo(nodes)} for the new ${settings}, which takes about ${formatDuration(minutes)} at that size.`;
  return [{ ...change('roll', path, message), nodes, minutes }];
}

const limitsText = ({ mix }: LockedPlacement): string => formatLimits(mix?.limits ?? {});

function inPlace({ path, before, after, kept }: GroupEdit): Change[] {
  const totals = (['minNodes', 'maxNodes', 'warmPoolSize'] as const).flatMap((field) => {
    // A falling maximum is reported by `capacityChanges`.
    const changed = kept.filter(({ was, is }) =>
      field === 'maxNodes' ? !is.mix && is[field] > was[field] : is[field] !== was[field],
    );
    return changed.length > 0 ? `${field} of ${fromTo(field, changed)}` : [];
  });
  const widens = (of: (placement: LockedPlacement) => readonly string[]): boolean =>
    after.kind === 'karpenter' && kept.some(({ was, is }) => narrows(of(is), of(was)));
  const settings = [
    ...totals,
    ...kept.flatMap(({ key, was, is }) =>
      isSame(was.mix?.limits, is.mix?.limits) ? [] : `${key} from ${limitsText(was)} to ${limitsText(is)}`,
    ),
    ...(kept.some(({ was, is }) => was.maxUnavailable !== is.maxUnavailable) ? ['maxUnavailable'] : []),
    ...(widens(({ instanceTypes }) => instanceTypes) ? ['the instance types that may launch'] : []),
    ...(widens(({ nodeSubnets }) => nodeSubnets) ? ['the subnets that nodes may launch in'] : []),
    ...changedSettings(before.groupSettings, after.groupSettings).filter((name) => name !== 'limits'),
  ];
  return settings.length > 0 ? [change('in-place', path, `Updates ${settings.join('; ')}.`)] : [];
}
