// What is left open only once a group, the CNI and Karpenter's settings are read together, whatever the source.
import { partsOfName } from '../../catalog/lookup';
import { PREFIX_SIZE, tryParseCidr, usablePrefixes } from '../../plan/util/cidr';
import { AUDIT_TAG, AUTOSCALER_PREFIX } from '../../plan/formulas';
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
import { TypeCatalog } from './instance-types';

/** aws-node, kube-proxy and two pods. */
const LOWEST_MAX_PODS = 4;
const ENI_CONFIG_LABELS = ['vpc.amazonaws.com/externalEniConfig', 'k8s.amazonaws.com/eniConfig'];

/** The group with the likeliest values filled in, and the other readings added to its `unknowns`. */
export function withImpliedUnknowns(group: FoundGroup, { inventory, cni, catalog }: ClusterFacts): FoundGroup {
  const parts = [
    podSubnets(group, inventory, cni),
    reservedEnis(group, inventory, cni),
    openMaxPods(group),
    typesWithoutFacts(group, catalog),
    securityGroupPods(group, cni),
    eksOverride(group),
    outsideCap(group, inventory),
    beyondNodesLimit(group),
  ];
  const unknowns = [group, ...parts].flatMap((part) => part.unknowns ?? []);
  return { ...parts.reduce<FoundGroup>((whole, part) => ({ ...whole, ...part }), group), unknowns };
}

/** A NodePool with `replicas` can have no other limit, and this package's have a limit on pods that matches. */
function beyondNodesLimit(group: FoundGroup): Partial<FoundGroup> {
  const values = { maxNodes: undefined };
  if (group.maxNodes === undefined || AUDIT_TAG.group in group.tags || !hasLimit({ ...group, ...values })) return {};
  return { unknowns: [{ ...NODES_LIMIT_YIELDS, readings: [{ label: 'only its other limits hold', values }] }] };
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

export const enisWithoutPods = (cni: CniSpec): number =>
  Number(cni.customNetworking === true) + Number(cni.podSecurityGroups === true);

function reservedEnis(group: FoundGroup, { karpenter }: Inventory, cni: CniSpec): Partial<FoundGroup> {
  if (group.kind !== 'karpenter') return {};
  if (karpenter?.reservedEnis !== undefined) return { reservedEnis: karpenter.reservedEnis };
  const needed = enisWithoutPods(cni);
  // Running nodes show their max-pods, and are checked by that.
  if (needed === 0 || group.maxPods !== undefined || group.observed) return { reservedEnis: needed };
  const unknown: Unknown<FoundGroup> = {
    message: "Its max-pods depends on Karpenter's reservedENIs, which the input does not show.",
    fix: 'Save `kubectl get deployments -A -l app.kubernetes.io/name=karpenter -o json`, and pass it as --manifests.',
    readings: [{ label: 'reservedENIs is left at 0', values: { reservedEnis: 0 } }],
  };
  return { reservedEnis: needed, unknowns: [unknown] };
}

function openMaxPods({ openMaxPods: lack, observed, tags }: FoundGroup): Partial<FoundGroup> {
  if (!lack || observed || AUDIT_TAG.maxPods in tags) return {};
  const readings = [
    { label: 'its max-pods is far below the default', values: { maxPods: LOWEST_MAX_PODS, eksImage: false } },
    {
      label: 'its max-pods is what its ENIs can serve',
      values: { maxPods: undefined, maxPodsAsServed: true, eksImage: false },
    },
  ];
  return { unknowns: [{ ...lack, readings }] };
}

function typesWithoutFacts(group: FoundGroup, catalog: TypeCatalog): Partial<FoundGroup> {
  const matches = (group.overrides ?? [group]).map((one) => catalog.match(one));
  const newer = matches.flatMap((one) => ('fix' in one ? [] : one.newer));
  if (newer.length === 0) return {};
  const families = formatList(unique(newer.map(({ most }) => partsOfName(most.name).family)));
  const unknown: Unknown<FoundGroup> = {
    message: `It can launch types that the catalog has no facts for (${families}).`,
    fix: 'Run `eks-headroom catalog refresh` and pass its file as --catalog, or leave those types out.',
    readings: [
      { label: 'they have as few IPs as older types of their size', values: { newerTypes: 'least' } },
      { label: 'they have as many IPs as any type of their size', values: { newerTypes: 'most' } },
    ],
  };
  return { unknowns: [unknown] };
}

function securityGroupPods({ tags, kind }: FoundGroup, cni: CniSpec): Partial<FoundGroup> {
  if (!cni.podSecurityGroups || AUDIT_TAG.securityGroupPods in tags) return {};
  const unknown: Unknown<FoundGroup> = {
    message: 'Each pod with its own security groups takes a branch ENI, and EC2 does not say how many a type can have.',
    fix: `State the most such pods on one node in its ${kind === 'karpenter' ? 'annotation' : 'tag'} ${AUDIT_TAG.securityGroupPods}.`,
    readings: [
      { label: 'few of its pods have their own security groups', values: { branchEnis: 'none' } },
      { label: 'its types take as many as any of their size', values: { branchEnis: 'most' } },
    ],
  };
  return { unknowns: [unknown] };
}

function eksOverride({ eksImage, os, maxPods, observed }: FoundGroup): Partial<FoundGroup> {
  if (!eksImage || os !== 'al2023' || maxPods === undefined || observed) return {};
  const unknown: Unknown<FoundGroup> = {
    message: `It sets max-pods to ${maxPods}, but on an AMI that EKS picks, EKS may put its own higher value in place.`,
    fix: 'Name the AMI in its launch template, so that your value stands. Or audit the live cluster.',
    readings: [{ label: `max-pods stays at ${maxPods}`, values: { eksImage: false } }],
  };
  return { unknowns: [unknown] };
}

/** EKS tags every managed group for Cluster Autoscaler. Any other group has its tags, or is named in its flags. */
function outsideCap(group: FoundGroup, inventory: Inventory): Partial<FoundGroup> {
  if (group.kind !== 'self-managed' || hasAutoscalerTags(group) || bindingCap(inventory) === undefined) return {};
  const unknown: Unknown<FoundGroup> = {
    message: "It has none of Cluster Autoscaler's tags, so --max-nodes-total may not hold it.",
    fix: `If Cluster Autoscaler sizes it, tag it ${AUTOSCALER_PREFIX}enabled.`,
    readings: [{ label: 'Cluster Autoscaler sizes it', values: { ignoresCap: false } }],
  };
  return { ignoresCap: true, unknowns: [unknown] };
}

/** What is left open about the cluster as a whole. Each is asked of the inventory as the ones before it have read it. */
export const CLUSTER_UNKNOWNS = [cniSettings, discoveryTags, ownIps, otherUsers, freePrefixCount];

type ClusterUnknown = (Unknown<Inventory> & { readonly path: string }) | undefined;

function cniSettings(inventory: Inventory): ClusterUnknown {
  const clusters = [inventory, ...(inventory.neighbours ?? [])];
  const { unknown, source = 'cni' } = clusters.find(({ cni }) => cni.unknown)?.cni ?? {};
  if (!unknown) return undefined;
  // Readings end with the one that takes most IPs, so the last of these has every cluster at its heaviest.
  const readings = Array.from(
    { length: maxOf(clusters, ({ cni }) => cni.unknown?.readings.length ?? 0) },
    (_, index) => {
      const pick = (open?: Unknown<FoundCni>): Reading<FoundCni> | undefined =>
        open?.readings[index] ?? open?.readings.at(-1);
      const read = (cni: FoundCni): FoundCni => ({ ...cni, ...pick(cni.unknown)?.values });
      const neighbours = inventory.neighbours?.map((other) => ({ ...other, cni: read(other.cni) }));
      return { label: pick(unknown)?.label ?? '', values: { cni: read(inventory.cni), neighbours } };
    },
  );
  return { ...unknown, path: source, readings };
}

function discoveryTags({ subnets }: Inventory): ClusterUnknown {
  const openOn = ({ openTags = [] }: FoundSubnet): OpenTag[] =>
    openTags.filter(({ key = DISCOVERY_TAG }) => key === DISCOVERY_TAG);
  const sources = unique(subnets.flatMap(openOn).map(({ source }) => source));
  if (sources[0] === undefined) return undefined;
  const readings = ['1', '0'].flatMap((value) => {
    // Nobody tags a subnet out unless another of its zone is tagged in.
    const isPlausible = (subnet: FoundSubnet): boolean =>
      value === '1' ||
      subnets.some(
        (other) =>
          other !== subnet && other.zone === subnet.zone && (DISCOVERY_TAG in other.tags || openOn(other).length > 0),
      );
    const tagged = subnets.filter((subnet) =>
      openOn(subnet).some((tag) => (tag.value ?? value) === value && (tag.key !== undefined || isPlausible(subnet))),
    );
    const withTag = subnets.map((one) =>
      tagged.includes(one) ? { ...one, tags: { ...one.tags, [DISCOVERY_TAG]: value } } : one,
    );
    return tagged.length > 0
      ? { label: `${DISCOVERY_TAG} is ${value} on ${subnetList(tagged)}`, values: { subnets: withTag } }
      : [];
  });
  const message = `The plan does not show the subnet tags that come from ${formatList(sources, 3)}.`;
  return { path: sources[0], message, fix: WRITE_OUT_TAGS, readings };
}

function ownIps(inventory: Inventory): ClusterUnknown {
  if (!inventory.subnets.some(({ usedMayBeOwn }) => usedMayBeOwn)) return undefined;
  const subnets = inventory.subnets.map((one) => ({
    ...one,
    usedAddresses: (one.usedAddresses ?? 0) - (one.usedMayBeOwn ?? 0),
  }));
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
  const subnets = inventory.subnets.map((one) => ({
    ...one,
    usedAddresses: (one.usedAddresses ?? 0) + (one.mayBeUsed?.ips ?? 0),
  }));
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
