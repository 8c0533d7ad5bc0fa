import * as v from 'valibot';
import { tryParseCidr } from '../../plan/util/cidr';
import { catalogSchema } from '../../plan/internal';
import { formatValue } from '../../plan/util/format';
import { formatPath } from '../../plan/validation/problems';
import { AuditInputError, countSchema, foundGroupSchema, textMapSchema, timeoutsSchema } from '../inventory/inventory';
import { record } from '../inventory/json-values';

const { array, object, optional, string } = v;
const address = v.pipe(string(), v.ipv4('Expected an IPv4 address'));
const cidr = v.pipe(
  string(),
  v.check((text) => (tryParseCidr(text)?.size ?? Infinity) <= 65_536, 'Expected an IPv4 CIDR block of at most a /16'),
);

const ENI_KINDS = [
  'instance',
  'trunk',
  'branch',
  'detached-cni',
  'control-plane',
  'load-balancer',
  'nat-gateway',
  'endpoint',
  'lambda',
  'other',
] as const;

const subnet = object({
  id: string(),
  zone: string(),
  zoneId: optional(string()),
  cidr,
  /** EC2's count of free IPs. */
  available: countSchema,
  /** Tagged for the CNI's subnet discovery. */
  discovery: optional(v.boolean()),
  /** Only those by which the CNI and Karpenter find subnets. */
  tags: optional(textMapSchema),
  prefixReservations: array(cidr),
  /** Kept for manual assignment, so of no use to the CNI. */
  explicitReservations: array(cidr),
});

const eni = object({
  id: string(),
  subnet: string(),
  kind: v.picklist(ENI_KINDS),
  instance: optional(string()),
  primary: optional(v.boolean()),
  /** Its primary IP and its secondary IPs. */
  addresses: array(address),
  prefixes: array(cidr),
  timeouts: optional(timeoutsSchema),
  createdAt: optional(string()),
});

/** A node's unfinished pods, counted. Their names stay in the cluster. */
const pods = object({
  /** Those that hold an IP of the node's pool. */
  addressed: countSchema,
  hostNetwork: countSchema,
  /** Those that have had no IP for over a minute. */
  waiting: countSchema,
  /** The waiting ones for which an event shows that the CNI had no IP. */
  refused: countSchema,
  /** The IPs of pods with their own security groups. */
  branchAddresses: array(address),
});

const node = object({
  name: string(),
  instance: optional(string()),
  type: optional(string()),
  windows: optional(v.boolean()),
  /** Set where aws-node does not run it: `fargate`, `auto` or `hybrid`. */
  computeType: optional(string()),
  nodePool: optional(string()),
  address: optional(address),
  maxPods: countSchema,
  pods: optional(pods),
});

/** The autoscalers and other CNIs that have a pod running. */
const workloads = object({
  karpenter: optional(object({ source: string(), reservedEnis: optional(countSchema) })),
  autoscaler: optional(object({ source: string(), maxNodesTotal: optional(countSchema) })),
  otherCnis: array(
    object({ name: string(), source: string(), mode: optional(v.picklist(['overlay', 'vpc-ips', 'beside'])) }),
  ),
  awsNodeRuns: v.boolean(),
});

const gap = object({
  /** The IAM action, or the RBAC verb and resource. */
  call: string(),
  denied: v.boolean(),
  /** The error's kind. Never its text, which can name the caller. */
  reason: string(),
  /** What the audit lacks as a result. */
  lacking: string(),
});

/** A part is absent where its call failed, and `gaps` then says why. */
export const snapshotSchema = object({
  formatVersion: v.literal(1),
  takenAt: v.pipe(string(), v.isoTimestamp('Expected a time such as 2026-01-31T12:00:00Z')),
  name: string(),
  kubernetesVersion: optional(string()),
  ipv6: v.boolean(),
  serviceCidr: optional(string()),
  controlPlaneSubnets: array(string()),
  cni: optional(
    object({
      env: textMapSchema,
      version: optional(string()),
      podSubnets: array(string()),
      eniConfigs: optional(textMapSchema),
      windowsPrefixes: optional(v.boolean()),
    }),
  ),
  /** The region's types that the bundled catalog lacked. */
  catalog: optional(catalogSchema),
  /** Those of them that are not in `catalog`, since EC2 left out a fact. */
  lacksTypes: optional(array(v.string())),
  groups: array(foundGroupSchema),
  subnets: optional(array(subnet)),
  enis: optional(array(eni)),
  nodes: optional(array(node)),
  workloads: optional(workloads),
  gaps: array(gap),
});

export type Snapshot = v.InferOutput<typeof snapshotSchema>;
export type SnapshotSubnet = v.InferOutput<typeof subnet>;
export type SnapshotEni = v.InferOutput<typeof eni>;
export type SnapshotNode = v.InferOutput<typeof node>;
export type PodCounts = v.InferOutput<typeof pods>;
export type Gap = v.InferOutput<typeof gap>;

const SAVE = 'Save one with `eks-headroom audit --cluster NAME --save FILE`.';

export function checkSnapshot(json: unknown): Snapshot {
  const root = record(json);
  if (typeof root.formatVersion === 'number' && root.formatVersion > 1) {
    throw new AuditInputError(`It has format ${root.formatVersion}, and this release reads 1. Upgrade eks-headroom.`);
  }
  if (!('takenAt' in root && 'groups' in root)) {
    throw new AuditInputError(`It is JSON, but not a snapshot of a cluster. ${SAVE}`);
  }
  const result = v.safeParse(snapshotSchema, json, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path = [], input, message, kind, expected }] = result.issues;
  const place = formatPath(path.map(({ key }) => key as string | number));
  const wanted = kind === 'validation' ? message : `Expected ${expected}`;
  const fault = input === undefined ? 'It is missing' : `${formatValue(input)} is not allowed. ${wanted}`;
  throw new AuditInputError(`The snapshot is damaged at ${place}: ${fault}. ${SAVE}`);
}
