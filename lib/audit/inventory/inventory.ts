import * as v from 'valibot';
import type { Estimate } from '../../catalog/newer-types';
import type { Finding } from '../../plan/cluster-plan';
import { formatList } from '../../plan/util/format';

export const countSchema = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const textMapSchema = v.record(v.string(), v.string());

export const timeoutsSchema = v.object({
  tcpEstablishedSeconds: v.optional(countSchema),
  udpStreamSeconds: v.optional(countSchema),
  udpSeconds: v.optional(countSchema),
});

/** A Kubernetes node selector requirement. */
const requirementSchema = v.object({ key: v.string(), operator: v.string(), values: v.array(v.string()) });

/** What the input does not show, and the one thing to supply. */
const lackSchema = v.object({ message: v.string(), fix: v.string() });

/** Some of an Auto Scaling group's types, with the values that they have in place of the group's. */
const overrideSchema = v.object({
  instanceTypes: v.array(v.string()),
  requirements: v.optional(v.array(requirementSchema)),
  /** What one instance counts for in the group's sizes. @default 1 */
  weight: v.optional(v.union([v.pipe(countSchema, v.minValue(1)), v.picklist(['vcpu', 'memory-mib'])])),
  /** Set where it has a launch template of its own that shows its max-pods, or shows that it sets none. */
  template: v.optional(v.object({ source: v.string(), maxPods: v.optional(countSchema) })),
});

/** The sizes that a group or one of its scheduled actions states. */
const sizesSchema = v.object({
  source: v.string(),
  minNodes: countSchema,
  desiredNodes: v.optional(countSchema),
  maxNodes: countSchema,
});

/** A managed group, an Auto Scaling group or a NodePool. A snapshot stores it as it is. */
export const foundGroupSchema = v.object({
  /** Where the user finds it: a Terraform address, or a kind and name. */
  source: v.string(),
  name: v.string(),
  kind: v.picklist(['managed', 'self-managed', 'karpenter']),
  os: v.picklist(['al2023', 'bottlerocket', 'windows']),
  capacityType: v.picklist(['on-demand', 'spot']),
  instanceTypes: v.array(v.string()),
  /** Picks the types where `instanceTypes` is empty. */
  requirements: v.optional(v.array(requirementSchema)),
  /** Set where its types differ in more than their names. With weights, its sizes are units of capacity, not nodes. */
  overrides: v.optional(v.array(overrideSchema)),
  minNodes: countSchema,
  maxNodes: v.optional(countSchema),
  /** Set where scheduled actions change its sizes: its own and theirs. `maxNodes` is the highest. */
  limits: v.optional(v.array(sizesSchema)),
  /** A NodePool's limits other than on nodes. */
  maxVcpus: v.optional(countSchema),
  maxMemoryMiB: v.optional(countSchema),
  maxTotalPods: v.optional(countSchema),
  /** Over the whole group. */
  maxUnavailable: v.optional(countSchema),
  maxUnavailablePercent: v.optional(countSchema),
  /** The `ref` of each subnet that nodes launch into. */
  subnets: v.array(v.string()),
  /** As user data or a node class sets it. */
  maxPods: v.optional(countSchema),
  /** Where the user sets it. @default - its user data */
  maxPodsAt: v.optional(v.string()),
  /** Set where something that cannot be read may set max-pods. */
  openMaxPods: v.optional(lackSchema),
  /** The warm targets that user data gives aws-node. */
  targets: v.optional(v.object({ warmIpTarget: v.optional(countSchema), minimumIpTarget: v.optional(countSchema) })),
  /** An EC2NodeClass's `kubelet.podsPerCore`, which lowers max-pods on small types. */
  podsPerCore: v.optional(countSchema),
  /** IPs that each node takes on launch-template ENIs which the CNI does not manage, such as EFAs on other cards. */
  extraIps: v.optional(countSchema),
  /** `efa-only` ENIs on the first network card. Each takes the place of an ENI for pods. */
  efaOnlyEnis: v.optional(countSchema),
  /** Whether EKS supplies the AMI, and so computes max-pods. */
  eksImage: v.boolean(),
  timeouts: timeoutsSchema,
  warmPool: v.optional(
    v.object({
      size: countSchema,
      state: v.picklist(['stopped', 'running', 'hibernated']),
      /** Whether nodes return to it on scale-in. */
      reuse: v.boolean(),
    }),
  ),
  labels: textMapSchema,
  taints: v.array(
    v.object({
      key: v.string(),
      value: v.string(),
      effect: v.picklist(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
    }),
  ),
  /** Only this package's audit tags and Cluster Autoscaler's tags. */
  tags: textMapSchema,
  /** Why it cannot be counted at all. */
  unread: v.optional(lackSchema),
  /** The ids of its instances, those of the warm pool included. Live clusters only. */
  instances: v.optional(v.array(v.string())),
});

export type Timeouts = v.InferOutput<typeof timeoutsSchema>;
export type Requirement = v.InferOutput<typeof requirementSchema>;
export type Lack = v.InferOutput<typeof lackSchema>;
export type Override = v.InferOutput<typeof overrideSchema>;
export type SizeLimit = v.InferOutput<typeof sizesSchema>;

/** One thing that the input leaves open. It is reported only if it can change the verdict. */
export interface Unknown<T> extends Lack {
  /** The other possibilities, the one that takes most IPs last. The object's own values are the likeliest one. */
  readonly readings: readonly Reading<T>[];
}

export interface Reading<T> {
  /** Completes "if ...", such as "all its nodes are in subnet-0a". */
  readonly label: string;
  readonly values: Partial<T>;
}

export interface FoundGroup extends v.InferOutput<typeof foundGroupSchema> {
  readonly unknowns?: readonly Unknown<FoundGroup>[];
  /** Why its subnets cannot be told, where its source knows better than the audit. */
  readonly openSubnets?: Lack;
  /** The size at which a file creates it. */
  readonly desiredNodes?: number;
  /** A reading of types that the input does not name: any one of them may be the group's only type. */
  readonly mayBeOneType?: boolean;
  /** A reading of the types that the catalog has no facts for. @default - left out, unless there is no other type */
  readonly newerTypes?: keyof Estimate;
  /** A reading of the pods with their own security groups on a full node. @default - the usual limit for its size */
  readonly branchEnis?: 'none' | 'most';
  /** A reading of an unknown max-pods: as high as each type's ENIs serve. */
  readonly maxPodsAsServed?: boolean;
  /** Something other than Cluster Autoscaler sizes it, so `--max-nodes-total` does not hold it. */
  readonly ignoresCap?: boolean;
  /** For a NodePool: the ENIs that Karpenter leaves out of its max-pods formula. */
  readonly reservedEnis?: number;
  /** The `ref` of each subnet that holds its pods, where the input ties them to the group. */
  readonly podSubnets?: readonly string[];
  /** What its nodes show, in a live cluster. */
  readonly observed?: { readonly maxPods: number; readonly pods?: number; readonly furtherHostPods: number };
}

/** A tag that a subnet may turn out to have. A key or value that is absent may be any. */
export interface OpenTag {
  readonly source: string;
  readonly key?: string;
  readonly value?: string;
}

export interface FoundSubnet {
  /** The id, or the Terraform address until there is an id. */
  readonly ref: string;
  readonly id?: string;
  /** The Terraform address. */
  readonly source?: string;
  /** The VPC's id or Terraform address. */
  readonly vpc?: string;
  readonly zone?: string;
  readonly zoneId?: string;
  readonly cidr?: string;
  readonly tags: Readonly<Record<string, string>>;
  readonly openTags?: readonly OpenTag[];
  /** Its place in the order in which the zone's subnets fill, where an audit tag says. */
  readonly position?: number;
  /** Held by others than the nodes of the groups. */
  readonly usedAddresses?: number;
  /** Further IPs that others may hold, where the input does not show their subnets or sizes. */
  readonly mayBeUsed?: { readonly ips: number; readonly sources: readonly string[] };
  /** EC2's count of all IPs in use, until it has been added to `usedAddresses`. */
  readonly ipsInUse?: number;
  /** The part of `usedAddresses` that the groups' own running nodes may hold. */
  readonly usedMayBeOwn?: number;
  readonly freePrefixes?: number;
  readonly prefixReservations: readonly string[];
}

export interface FoundCni {
  /** aws-node's environment. */
  readonly env: Readonly<Record<string, string>>;
  readonly version?: string;
  /** The `ref` of each ENIConfig's subnet. */
  readonly podSubnets: readonly string[];
  /** The same by the ENIConfig's name, where the names are known. */
  readonly eniConfigs?: Readonly<Record<string, string>>;
  /** Windows nodes take prefixes, which is a setting of its own. */
  readonly windowsPrefixes?: boolean;
  /** The input says nothing of the CNI, so AWS's defaults are counted. */
  readonly isAssumed?: boolean;
  /** Where the user sets `env`. */
  readonly source?: string;
  /** Set where the pods' IPs do not come from the VPC CNI. */
  readonly other?: OtherCni;
  /** Set where something that cannot be read may turn prefixes on. */
  readonly hidden?: Lack;
  readonly unknown?: Unknown<FoundCni>;
}

export interface OtherCni {
  readonly name: string;
  readonly source: string;
  /** An overlay takes one IP a node. Anything else cannot be checked. */
  readonly overlay: boolean;
  /** aws-node runs beside it, and holds its warm pool for no pod. */
  readonly besideAwsNode?: boolean;
}

/** A Kubernetes object, or a `List` of them. */
export interface FoundManifest {
  readonly object: unknown;
  /** The file or Terraform address that holds it. */
  readonly source: string;
  /** Set where part of it is unknown until apply: the `ref` of each subnet that this part may name. */
  readonly possibleSubnets?: readonly string[];
}

/** Something that takes IPs and has no limit that can be read. The audit adds how much room there is for it. */
export interface Uncounted extends Pick<Finding, 'path' | 'message' | 'fix'> {
  /** Pods, as on Fargate, take one IP each. @default 'nodes' */
  readonly launches?: 'nodes' | 'pods';
  /** It is a NodePool that cannot be read, so NodePools given beside the source take its place. */
  readonly isNodePool?: boolean;
  /** The `ref` of each subnet that it uses. @default - those of the groups */
  readonly subnets?: readonly string[];
}

/** One cluster as the input shows it, before any of it is judged. */
export interface Inventory {
  /** Picks the words of the fixes, such as `max_size` or `maxSize`. */
  readonly format: 'terraform' | 'eksctl' | 'manifests' | 'live';
  readonly name: string;
  /** The cluster does not exist yet, so none of the IPs in use are its own. */
  readonly isNew?: boolean;
  readonly kubernetesVersion?: string;
  readonly ipv6: boolean;
  readonly serviceCidr?: string;
  readonly controlPlaneSubnets: readonly string[];
  readonly subnets: readonly FoundSubnet[];
  readonly cni: FoundCni;
  readonly groups: readonly FoundGroup[];
  /** Objects that the audit has yet to read into the other fields. */
  readonly manifests?: readonly FoundManifest[];
  /** A sign that Karpenter runs. Without a NodePool, the cluster is then not checked. */
  readonly karpenter?: { readonly source: string; readonly reservedEnis?: number };
  /** A sign that Cluster Autoscaler runs, and its `--max-nodes-total`. */
  readonly autoscaler?: { readonly source: string; readonly maxNodesTotal?: number };
  /** The names of host-network DaemonSets on every Linux node, beside aws-node and kube-proxy. */
  readonly hostNetworkDaemonSets?: readonly string[];
  readonly uncounted?: readonly Uncounted[];
  /** Other clusters of the input. Their groups count wherever they share a subnet with this one. */
  readonly neighbours?: readonly Pick<Inventory, 'name' | 'ipv6' | 'cni' | 'groups'>[];
  /** What could not be read. */
  readonly findings: readonly Finding[];
}

/** The input is not what the option asks for. The message says what it is and what to run. */
export class AuditInputError extends Error {
  override readonly name = 'AuditInputError';
}

/** The cluster that `--select` names, or the only one. */
export function selectCluster(names: readonly string[], select: string | undefined): string | undefined {
  if (names.length === 0 || (select === undefined && names.length === 1)) return names[0];
  if (select !== undefined && names.includes(select)) return select;
  const problem = select === undefined ? 'It holds several clusters' : `It holds no cluster named ${select}`;
  throw new AuditInputError(`${problem}. Pass --select with one of: ${formatList(names, 20)}.`);
}
