// What is left open only once a group, the CNI and Karpenter's settings are read together, whatever the source.
import { partsOfName } from '../../catalog/lookup';
import { PREFIX_SIZE, tryParseCidr, usablePrefixes } from '../../plan/util/cidr';
import { AUDIT_TAG, AUTOSCALER_PREFIX, reservedEnis } from '../../plan/formulas';
import type { CniSpec } from '../../plan/spec/cluster-spec';
import { groupBy, maxOf } from '../../plan/util/arithmetic';
import { formatList } from '../../plan/util/format';
import { bindingCap, DISCOVERY_TAG, hasAutoscalerTags, hasLimit } from '../inventory/aws-terms';
import { cniSpec } from '../inventory/cni';
import type { FoundCni, FoundGroup, FoundSubnet, Inventory, OpenTag, Reading, Unknown } from '../inventory/inventory';
import { unique } from '../inventory/json-values';
import { subnetList, WRITE_OUT_TAGS } from '../inventory/names';
import { NODES_LIMIT_YIELDS } from '../kubernetes/node-pool';
import type { ClusterFacts } from './group-size';

/** aws-node, kube-proxy and two pods. */
const LOWEST_MAX_PODS = 4;
const ENI_CONFIG_LABELS = ['vpc.amazonaws.com/externalEniConfig', 'k8s.amazonaws.com/eniConfig'];

/** The group with the likeliest values filled in, and the other readings added to its `unknowns`. */
export function withImpliedUnknowns(stated: FoundGroup, facts: ClusterFacts): FoundGroup {
  const { inventory, cni } = facts;
  const { unknowns = [], ...pods } = podSubnets(stated, inventory, cni);
  const group = {
    ...stated,
    ...pods,
    reservedEnis: inventory.karpenter?.reservedEnis ?? reservedEnis(cni),
    // EKS tags every managed group for Cluster Autoscaler. Any other group has its tags, or is named in its flags.
    ignoresCap: stated.kind === 'self-managed' && !hasAutoscalerTags(stated) && bindingCap(inventory) !== undefined,
  };
  return { ...group, unknowns: [...(stated.unknowns ?? []), ...unknowns, ...unknownsOf(group, facts)] };
}

function* unknownsOf(group: FoundGroup, { inventory, cni, catalog }: ClusterFacts): Iterable<Unknown<FoundGroup>> {
  // Running nodes show their max-pods, and are checked by that.
  const { kind, tags, maxPods, observed } = group;
  const isAssumed = inventory.karpenter?.reservedEnis === undefined && reservedEnis(cni) > 0;
  if (kind === 'karpenter' && isAssumed && maxPods === undefined && !observed) {
    yield {
      message: "Its max-pods depends on Karpenter's reservedENIs, which the input does not show.",
      fix: 'Save `kubectl get deployments -A -l app.kubernetes.io/name=karpenter -o json`, and pass it as --manifests.',
      readings: [{ label: 'reservedENIs is left at 0', values: { reservedEnis: 0 } }],
    };
  }
  if (group.openMaxPods && !observed && !(AUDIT_TAG.maxPods in tags)) {
    const asServed = { maxPods: undefined, maxPodsAsServed: true, eksImage: false };
    const readings = [
      { label: 'its max-pods is far below the default', values: { maxPods: LOWEST_MAX_PODS, eksImage: false } },
      { label: 'its max-pods is what its ENIs can serve', values: asServed },
    ];
    yield { ...group.openMaxPods, readings };
  }
  const matches = (group.overrides ?? [group]).map((one) => catalog.match(one));
  const newer = matches.flatMap((one) =>
    'fix' in one ? [] : one.newer.map(({ most }) => partsOfName(most.name).family),
  );
  if (newer.length > 0) {
    yield {
      message: `It can launch types that the catalog has no facts for (${formatList(unique(newer))}).`,
      fix: 'Run `eks-headroom catalog refresh` and pass its file as --catalog, or leave those types out.',
      readings: [
        { label: 'they have as few IPs as older types of their size', values: { newerTypes: 'least' } },
        { label: 'they have as many IPs as any type of their size', values: { newerTypes: 'most' } },
      ],
    };
  }
  if (cni.podSecurityGroups && !(AUDIT_TAG.securityGroupPods in tags)) {
    yield {
      message: 'Each pod with its own security groups takes a branch ENI, and EC2 does not say how many a type has.',
      fix: `State the most such pods on one node in its ${kind === 'karpenter' ? 'annotation' : 'tag'} ${AUDIT_TAG.securityGroupPods}.`,
      readings: [
        { label: 'few of its pods have their own security groups', values: { branchEnis: 'none' } },
        { label: 'its types take as many as any of their size', values: { branchEnis: 'most' } },
      ],
    };
  }
  if (group.eksImage && group.os === 'al2023' && maxPods !== undefined && !observed) {
    yield {
      message: `It sets max-pods to ${maxPods}, but on an AMI that EKS picks, EKS may put its own higher value in place.`,
      fix: 'Name the AMI in its launch template, so that your value stands. Or audit the live cluster.',
      readings: [{ label: `max-pods stays at ${maxPods}`, values: { eksImage: false } }],
    };
  }
  if (group.ignoresCap) {
    yield {
      message: "It has none of Cluster Autoscaler's tags, so --max-nodes-total may not hold it.",
      fix: `If Cluster Autoscaler sizes it, tag it ${AUTOSCALER_PREFIX}enabled.`,
      readings: [{ label: 'Cluster Autoscaler sizes it', values: { ignoresCap: false } }],
    };
  }
  // A NodePool with `replicas` can have no other limit, and this package's have a limit on pods that matches.
  if (group.maxNodes !== undefined && !(AUDIT_TAG.group in tags) && hasLimit({ ...group, maxNodes: undefined })) {
    yield {
      ...NODES_LIMIT_YIELDS,
      readings: [{ label: 'only its other limits hold', values: { maxNodes: undefined } }],
    };
  }
}

function podSubnets(group: FoundGroup, inventory: Inventory, cni: CniSpec): Partial<FoundGroup> {
  if (!cni.customNetworking || group.podSubnets?.length) return {};
  const { eniConfigs = {} } = inventory.cni;
  const subnetOf = (name: string | undefined): string | undefined =>
    name !== undefined && Object.hasOwn(eniConfigs, name) ? eniConfigs[name] : undefined;
  const labelled = ENI_CONFIG_LABELS.map((label) => subnetOf(group.labels[label])).find(Boolean);
  if (labelled) return { podSubnets: [labelled] };

  const all = inventory.subnets.filter(({ ref, zone }) => zone && inventory.cni.podSubnets.includes(ref));
  const zones = [...groupBy(all, ({ zone }) => zone)].map(([zone, inZone]) => {
    const named = inZone.filter(({ ref }) => ref === subnetOf(zone));
    // Pod subnets are usually listed after the node subnets.
    return named.length > 0 ? named : inZone.toReversed();
  });
  const most = maxOf([[], ...zones], ({ length }) => length);
  const [likeliest = [], ...others] = Array.from({ length: most }, (_, index) =>
    zones.flatMap((inZone) => inZone[index] ?? inZone.slice(-1)),
  );
  const refs = (subnets: readonly FoundSubnet[]): string[] => subnets.map(({ ref }) => ref);
  const unknown: Unknown<FoundGroup> = {
    message: "The input does not show which of a zone's subnets its ENIConfig names.",
    fix: 'Save `kubectl get eniconfigs -o json`, and pass it as --manifests. Name each ENIConfig after its zone.',
    readings: others.map((some) => ({
      label: `its pods are in ${subnetList(some)}`,
      values: { podSubnets: refs(some) },
    })),
  };
  const nodeSubnets = group.subnets.filter((ref) => !refs(likeliest).includes(ref));
  const mayBeFewer = group.unknowns?.some(({ readings }) => readings.some(({ values }) => values.subnets));
  return {
    podSubnets: refs(likeliest),
    subnets: mayBeFewer && nodeSubnets.length > 0 ? nodeSubnets : group.subnets,
    unknowns: others.length > 0 ? [unknown] : [],
  };
}

/** What is left open about the cluster as a whole. Each is asked of the inventory as the ones before it have read it. */
export const CLUSTER_UNKNOWNS = [cniSettings, discoveryTags, ownIps, otherUsers, freePrefixCount];

type ClusterUnknown = (Unknown<Inventory> & { readonly path: string }) | undefined;

function cniSettings(inventory: Inventory): ClusterUnknown {
  const clusters = [inventory, ...(inventory.neighbours ?? [])];
  const { unknown, source = 'cni' } = clusters.find(({ cni }) => cni.unknown)?.cni ?? {};
  if (!unknown) return undefined;
  // Readings end with the one that takes most IPs, so the last of these has every cluster at its heaviest.
  const length = maxOf(clusters, ({ cni }) => cni.unknown?.readings.length ?? 0);
  const readings = Array.from({ length }, (_, index) => {
    const pick = (open?: Unknown<FoundCni>): Reading<FoundCni> | undefined =>
      open?.readings[index] ?? open?.readings.at(-1);
    const read = (cni: FoundCni): FoundCni => ({ ...cni, ...pick(cni.unknown)?.values });
    const neighbours = inventory.neighbours?.map((other) => ({ ...other, cni: read(other.cni) }));
    return { label: pick(unknown)?.label ?? '', values: { cni: read(inventory.cni), neighbours } };
  });
  return { ...unknown, path: source, readings };
}

function discoveryTags({ subnets }: Inventory): ClusterUnknown {
  const openOn = ({ openTags = [] }: FoundSubnet): OpenTag[] =>
    openTags.filter(({ key = DISCOVERY_TAG }) => key === DISCOVERY_TAG);
  const sources = unique(subnets.flatMap(openOn).map(({ source }) => source));
  if (sources[0] === undefined) return undefined;
  // Nobody tags a subnet out unless another of its zone is tagged in.
  const mayBeTaggedIn = subnets.filter((one) => DISCOVERY_TAG in one.tags || openOn(one).length > 0);
  const mayBeOut = (one: FoundSubnet): boolean =>
    mayBeTaggedIn.some((other) => other !== one && other.zone === one.zone);
  const readings = ['1', '0'].flatMap((value) => {
    const tagged = subnets.filter((one) =>
      openOn(one).some(
        (tag) => (tag.value ?? value) === value && (tag.key !== undefined || value === '1' || mayBeOut(one)),
      ),
    );
    if (tagged.length === 0) return [];
    const withTag = (one: FoundSubnet): FoundSubnet => ({ ...one, tags: { ...one.tags, [DISCOVERY_TAG]: value } });
    const values = { subnets: subnets.map((one) => (tagged.includes(one) ? withTag(one) : one)) };
    return { label: `${DISCOVERY_TAG} is ${value} on ${subnetList(tagged)}`, values };
  });
  const message = `The plan does not show the subnet tags that come from ${formatList(sources, 3)}.`;
  return { path: sources[0], message, fix: WRITE_OUT_TAGS, readings };
}

const withMoreUsed = ({ subnets }: Inventory, ips: (subnet: FoundSubnet) => number): FoundSubnet[] =>
  subnets.map((one) => ({ ...one, usedAddresses: (one.usedAddresses ?? 0) + ips(one) }));

function ownIps(inventory: Inventory): ClusterUnknown {
  if (!inventory.subnets.some(({ usedMayBeOwn }) => usedMayBeOwn)) return undefined;
  const subnets = withMoreUsed(inventory, ({ usedMayBeOwn = 0 }) => -usedMayBeOwn);
  return {
    path: 'subnets',
    message: "EC2's count of IPs in use does not say which of them this cluster's own nodes hold.",
    fix: 'Run `eks-headroom audit --cluster NAME`, which tells them apart.',
    readings: [{ label: 'they are all its own', values: { subnets } }],
  };
}

/** Subnets fill up apart from each other, so one reading with the most in each stands for every way to place them. */
function otherUsers(inventory: Inventory): ClusterUnknown {
  const open = inventory.subnets.flatMap(({ mayBeUsed }) => mayBeUsed ?? []).sort((a, b) => b.ips - a.ips);
  const sources = unique(open.flatMap((one) => one.sources));
  if (sources[0] === undefined) return undefined;
  const subnets = withMoreUsed(inventory, ({ mayBeUsed }) => mayBeUsed?.ips ?? 0);
  return {
    path: sources[0],
    message: `The plan does not show how many IPs go to ${formatList(sources, 3)}, or from which subnets.`,
    fix: 'Refer to each subnet and scaled resource itself, not to a list or a local value. Or apply those first, and audit again.',
    readings: [{ label: 'they all come from one subnet', values: { subnets } }],
  };
}

/** A count of used IPs does not say how many /28s they spoil: one each, or one for every sixteen. */
function freePrefixCount(inventory: Inventory): ClusterUnknown {
  const subnets = inventory.subnets.map((one) => {
    const range = tryParseCidr(one.cidr ?? '');
    if (!range || !one.usedAddresses || one.freePrefixes !== undefined) return one;
    return { ...one, freePrefixes: Math.max(0, usablePrefixes(range) - Math.ceil(one.usedAddresses / PREFIX_SIZE)) };
  });
  if (subnets.every((one, index) => one === inventory.subnets[index]) || cniSpec(inventory).ipMode !== 'prefix')
    return undefined;
  return {
    path: 'subnets',
    message: 'The input does not show how many /28s the IPs in use leave free for prefixes.',
    fix: 'Reserve part of each subnet for prefixes, or run `eks-headroom audit --cluster NAME`, which counts them.',
    readings: [{ label: 'they lie side by side', values: { subnets } }],
  };
}
