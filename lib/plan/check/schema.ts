import * as v from 'valibot';
import { BYTES, CPU, PERCENT } from '../util/quantity';
import { formatCidr, prefixLengthOf, tryParseCidr } from '../util/cidr';
import { lockSchema } from '../spec/lock';
import { CNI_VERSION } from '../node/cni-version';
import { isKubeletLabel, LABEL_KEY, LABEL_VALUE } from '../spec/kubernetes-names';
import { type Accelerator, ARCHITECTURES, type Catalog, type InstanceTypeFacts } from '../../catalog/types';
import type {
  ClusterSpec,
  CniSpec,
  ConntrackSpec,
  GroupLimits,
  InstanceSelector,
  NetworkSpec,
  NodeGroupSpec,
  NumberRange,
  QuotaSpec,
  SubnetSpec,
  Taint,
  WarmPoolSpec,
} from '../spec/cluster-spec';
import type {
  DaemonsSpec,
  EvictionThresholds,
  KubeletSpec,
  ReservedResources,
  SpareNodesSpec,
} from '../spec/node-spec';
import {
  amount,
  anyText,
  either,
  fields,
  type Fields,
  flag,
  isMap,
  list,
  map,
  oneOf,
  opaque,
  optional,
  type Schema,
  text,
  whole,
} from '../validation/schema-parts';
import { isToken } from '../validation/tokens';
import { CAPACITY_TYPES, CNI_TUNINGS, GROUP_KINDS, IP_MODES, NODE_OSES } from '../spec/choices';
import type { ClusterPlan } from '../cluster-plan';

function cidrRemedy(value: string, shortest: number, longest: number): string | undefined {
  const range = tryParseCidr(value);
  if (!range) return "Give an IPv4 CIDR block such as '10.0.0.0/16'.";
  const length = prefixLengthOf(range);
  if (length < shortest || length > longest) {
    const more = length < shortest && shortest === 16 ? ' For more room, list several /16s.' : '';
    return `AWS allows /${shortest} to /${longest} here.${more}`;
  }
  const offset = range.first % range.size;
  if (offset === 0) return undefined;
  return `It does not start at a boundary of its size. The CIDR block around it is ${formatCidr({ ...range, first: range.first - offset })}.`;
}

export function cidrSchema(shortest: number, longest: number, tokens = false): Schema<string> {
  return v.pipe(
    v.string("Give an IPv4 CIDR block such as '10.0.0.0/16'."),
    v.check(
      (value) => (tokens && isToken(value)) || cidrRemedy(value, shortest, longest) === undefined,
      (issue) => cidrRemedy(issue.input, shortest, longest) ?? '',
    ),
  );
}

export const MOST = 1_000_000;
const formatVersion = v.literal(1, 'This release reads format 1. Upgrade cdktf-eks-headroom.');
const zone = text(/^[a-z]{2,4}(-[a-z]+)+-\d+([a-z]|-[a-z][a-z0-9-]+)$/, "Give a zone name such as 'us-east-1a'.");
const typeName = text(/^[a-z0-9][a-z0-9-]*\.[a-z0-9-]+$/, "Give a type name in lower case, such as 'm7i.large'.");
const labelKey = text(
  LABEL_KEY,
  "Give up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, perhaps after 'a.domain/'.",
);
const labelValue = text(
  LABEL_VALUE,
  "Give text of up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end.",
);

export const factsSchema = fields<InstanceTypeFacts>({
  enis: whole(1, 1000),
  addressesPerEni: whole(1, 1000),
  vcpus: whole(1, MOST),
  memoryMiB: whole(1, 1000 * MOST),
  architecture: oneOf(ARCHITECTURES),
  hypervisor: oneOf(['nitro', 'xen', 'none']),
  metal: optional(flag),
  burstable: optional(flag),
  hibernation: optional(flag),
  networkCards: optional(whole(1, 1000)),
  accelerator: optional(
    fields<Accelerator>({
      kind: oneOf(['nvidia', 'neuron', 'amd', 'other']),
      count: whole(0, 1000),
      logicalCount: optional(whole(0, 1000)),
      cores: optional(whole(1, MOST)),
    }),
  ),
  defaultTcpTimeoutSeconds: optional(whole(1, MOST)),
  instanceStoreGB: optional(whole(1, 1000 * MOST)),
  efaInterfaces: optional(whole(1, 1000)),
  enisPerCard: optional(list(whole(0, 1000))),
  clusterPlacement: optional(flag),
  spot: optional(flag),
  capacityBlock: optional(flag),
});

const instanceTypeTable = map(typeName, factsSchema);

export const catalogSchema = fields<Catalog>({
  formatVersion,
  source: anyText,
  date: text(/^\d{4}-\d{2}-\d{2}$/, 'Give a day as YYYY-MM-DD.'),
  instanceTypes: instanceTypeTable,
});

const conntrack = either(
  (input) => typeof input !== 'object',
  v.literal(false, "Give a map of timeouts, or false for EC2's defaults."),
  fields<ConntrackSpec>({
    tcpEstablishedSeconds: optional(whole(60, 432_000)),
    udpStreamSeconds: optional(whole(60, 180)),
    udpSeconds: optional(whole(30, 60)),
  }),
);

const network = fields<NetworkSpec>({
  cidrs: optional(list(cidrSchema(16, 28))),
  podCidrs: optional(list(cidrSchema(16, 28))),
  subnets: optional(
    list(
      fields<SubnetSpec>({
        zone,
        cidr: optional(cidrSchema(16, 28, true)),
        id: optional(anyText),
        role: optional(oneOf(['node', 'pod', 'public', 'control-plane'])),
        usedAddresses: optional(whole(0, 65_531)),
        freePrefixes: optional(whole(0, 4094)),
        prefixReservations: optional(list(cidrSchema(16, 28), 0)),
      }),
    ),
  ),
  zoneSlots: optional(oneOf([3, 7])),
  controlPlaneZones: optional(list(zone)),
  serviceCidr: optional(cidrSchema(12, 24)),
  zoneIds: optional(map(zone, text(/^[a-z0-9-]+-[a-z]+\d+$/, "Give a zone id such as 'use1-az1'."))),
  surviveZoneLoss: optional(flag),
  spareAddresses: optional(whole(0, 65_531)),
  quotas: optional(
    fields<QuotaSpec>({
      vpcBlocks: optional(whole(1, 50)),
      enisPerZone: optional(whole(1, MOST)),
      networkAddressUsage: optional(whole(1, MOST)),
      managedGroups: optional(whole(1, MOST)),
      nodesPerManagedGroup: optional(whole(1, MOST)),
    }),
  ),
});

export const cniFields: Fields<CniSpec> = {
  ipMode: optional(oneOf(IP_MODES)),
  customNetworking: optional(flag),
  podSecurityGroups: optional(flag),
  maxEni: optional(whole(1, 1000)),
  version: optional(text(CNI_VERSION, "Give a version such as 'v1.23.2-eksbuild.1'.")),
  warmIpTarget: optional(whole(0, 100_000)),
  minimumIpTarget: optional(whole(0, 100_000)),
  warmEniTarget: optional(whole(0, 100_000)),
  warmPrefixTarget: optional(whole(0, 100_000)),
  cooldownSeconds: optional(whole(0, 100_000)),
  tuning: optional(oneOf(CNI_TUNINGS)),
  perGroup: optional(flag),
};

const range = fields<NumberRange>({ min: optional(amount(MOST)), max: optional(amount(MOST)) });

const selector = fields<InstanceSelector>({
  families: optional(list(text(/^[a-z][a-z0-9-]*$/, "Give a family in lower case, such as 'm7i'."))),
  categories: optional(list(text(/^[a-z]+$/, "Give a category in lower case, such as 'c', 'm' or 'r'."))),
  generations: optional(list(whole(1, 99))),
  vcpus: optional(range),
  memoryGiB: optional(range),
  architectures: optional(list(oneOf(['x86_64', 'arm64']))),
  accelerator: optional(oneOf(['nvidia', 'neuron'])),
  metal: optional(flag),
});

const daemonsSchema = fields<DaemonsSpec>({
  hostNetwork: optional(whole(0, 1000)),
  podNetwork: optional(whole(0, 1000)),
});

const bytes = optional(text(new RegExp(`^(${BYTES})$`), "Give an amount with its unit, such as '500Mi' or '2Gi'."));
const bytesOrShare = optional(
  text(
    new RegExp(`^(${BYTES}|${PERCENT})$`),
    "Give an amount with its unit, such as '500Mi', or a share, such as '5%'.",
  ),
);
const countOrShare = optional(
  text(new RegExp(`^(\\d{1,9}|${PERCENT})$`), "Give a count as text, such as '1000', or a share, such as '5%'."),
);

const reserved = fields<ReservedResources>({
  cpu: optional(text(new RegExp(`^(${CPU})$`), "Give cores or millicores as text, such as '1' or '250m'.")),
  memory: bytes,
  'ephemeral-storage': bytes,
});

const kubeletSchema = fields<KubeletSpec>({
  systemReserved: optional(reserved),
  kubeReserved: optional(reserved),
  evictionHard: optional(
    fields<EvictionThresholds>({
      'memory.available': bytesOrShare,
      'nodefs.available': bytesOrShare,
      'nodefs.inodesFree': countOrShare,
      'imagefs.available': bytesOrShare,
      'imagefs.inodesFree': countOrShare,
      'pid.available': countOrShare,
    }),
  ),
  podsPerCore: optional(whole(0, 100_000)),
});

const containerImages = list(
  text(/^[A-Za-z0-9][\w.:/@-]{0,511}$/, "Give an image reference such as 'registry.k8s.io/pause:3.10'."),
  0,
);

const spareCount = whole(0, 1_000_000);

const spareNodesSchema = either(
  (input) => typeof input !== 'object',
  spareCount,
  fields<SpareNodesSpec>({ count: spareCount, prePullImages: optional(containerImages) }),
);

const nodeLabelKey = v.pipe(
  labelKey,
  v.check(isKubeletLabel, 'kubelet exits on labels under kubernetes.io and k8s.io. Use a domain of your own.'),
);

export const kubernetesVersion = text(/^1\.[1-9]\d$/, "Give a minor version as text, such as '1.36'.");
const share = text(/^([1-9]\d?|100)%$/, "Give a whole number, or a share from '1%' to '100%'.") as Schema<`${number}%`>;

/** Keeps a plan to seconds. AWS's default quotas allow 30 managed groups a cluster and 500 Auto Scaling groups a region. */
const MOST_GROUPS = 2000;

const nodeGroup = fields<NodeGroupSpec>({
  instanceTypes: either((input) => typeof input !== 'object' || Array.isArray(input), list(anyText), selector),
  maxNodes: optional(whole(1, MOST)),
  limits: optional(
    fields<GroupLimits>({
      cpu: optional(whole(1, MOST)),
      memory: optional(text(new RegExp(`^(${BYTES})$`), "Give an amount with its unit, such as '1600Gi'.")),
      pods: optional(whole(1, 100 * MOST)),
    }),
  ),
  minNodes: optional(whole(0, MOST)),
  zones: optional(list(zone)),
  subnets: optional(list(anyText)),
  placements: optional(map(text(/^[a-z][a-z0-9-]+$/, 'Give the key as the plan prints it.'), whole(1, MOST))),
  expectedPods: optional(whole(0, 100_000)),
  maxPods: optional(whole(1, 100_000)),
  podChurnPerMinute: optional(amount(100_000)),
  warmIpTarget: optional(whole(1, 100_000)),
  minimumIpTarget: optional(whole(1, 100_000)),
  securityGroupPods: optional(whole(0, 100_000)),
  maxUnavailable: optional(either((input) => typeof input !== 'string', whole(1, 100), share)),
  rollingUpdate: optional(flag),
  kubernetesVersion: optional(kubernetesVersion),
  kind: optional(oneOf(GROUP_KINDS)),
  os: optional(oneOf(NODE_OSES)),
  capacityType: optional(either((input) => !Array.isArray(input), oneOf(CAPACITY_TYPES), list(oneOf(CAPACITY_TYPES)))),
  labels: optional(map(nodeLabelKey, labelValue)),
  taints: optional(
    list(
      fields<Taint>({
        key: labelKey,
        value: optional(labelValue),
        effect: oneOf(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
      }),
      0,
    ),
  ),
  warmPool: optional(
    fields<WarmPoolSpec>({
      size: whole(1, MOST),
      state: optional(oneOf(['stopped', 'running', 'hibernated'])),
      prePullImages: optional(containerImages),
    }),
  ),
  spareNodes: optional(spareNodesSchema),
  daemons: optional(daemonsSchema),
  kubelet: optional(kubeletSchema),
  instanceStore: optional(oneOf(['raid0'])),
  efa: optional(flag),
  conntrack: optional(conntrack),
});

export const clusterSpecFields: Fields<ClusterSpec> = {
  formatVersion: optional(formatVersion),
  name: text(/^[0-9A-Za-z][\w-]{0,99}$/, "Give up to 100 letters, digits, '-' or '_', with a letter or digit first."),
  kubernetesVersion,
  zones: list(zone),
  network: optional(network),
  cni: optional(fields(cniFields)),
  conntrack: optional(conntrack),
  nodeGroups: v.pipe(
    map(
      text(
        /^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/,
        "Name the group with up to 40 lower-case letters, digits or '-', with a letter or digit at each end.",
      ),
      nodeGroup,
    ),
    v.maxEntries(MOST_GROUPS, `Keep to ${MOST_GROUPS} groups in one cluster.`),
  ),
  daemons: optional(daemonsSchema),
  maxTotalNodes: optional(whole(1, MOST)),
  catalog: optional(catalogSchema),
  instanceTypeFacts: optional(instanceTypeTable),
  acknowledge: optional(list(anyText, 0)),
  lock: optional(lockSchema),
};

export const clusterSpecSchema = fields(clusterSpecFields);

/** Tells a plan from a spec or a construct. Its fields are not checked, since only the planner writes them. */
export const planSchema = opaque<ClusterPlan>(
  (input) => isMap(input) && Array.isArray(input.findings),
  'Pass planCluster(spec), or the `plan` of a SizedCluster.',
);
