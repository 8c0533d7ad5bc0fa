import type { ClusterPlan, Finding } from '../plan/cluster-plan';
import type { ClusterSpec, SubnetRole } from '../plan/spec/cluster-spec';

export const HOLDER_NAMES = {
  nodes: "this cluster's nodes",
  leaked: 'leaked ENIs',
  'other-instances': 'other instances',
  'control-plane': 'EKS control planes',
  'load-balancer': 'load balancers',
  'nat-gateway': 'NAT gateways',
  endpoint: 'VPC endpoints',
  lambda: 'Lambda',
  other: 'others',
  unlisted: 'unlisted ENIs',
};

export type Holder = keyof typeof HOLDER_NAMES;

export interface SubnetReport {
  /** The id, or the Terraform address until there is an id. */
  readonly name: string;
  readonly zone?: string;
  readonly cidr?: string;
  readonly role: SubnetRole;
  /** The IPs that the groups need at their limits, with an upgrade under way. Other clusters' groups are included. */
  readonly worstCase?: number;
  /** The IPs that they may take. */
  readonly usable?: number;
  /** The same two in /28s, where nodes take prefixes. */
  readonly prefixBlocks?: { readonly worstCase: number; readonly usable: number };
  /** Nodes with every group at its maximum and an upgrade under way. */
  readonly peakNodes?: number;
  /** Full nodes, in the same mix, that there is room for. */
  readonly nodesThatFit?: number;
  /** This and the rest are for live clusters only. */
  readonly nodes?: number;
  readonly freeAddresses?: number;
  /** Free aligned /28s. */
  readonly freePrefixes?: number;
  /** IPs in use, by who holds them. */
  readonly holders?: Partial<Record<Holder, number>>;
}

/** A group as it was counted. */
export interface GroupReport {
  readonly name: string;
  /** Set for a group of another cluster that shares a subnet. */
  readonly cluster?: string;
  /** Where types differ in max-pods, or are chosen by requirements: those with which the group holds most IPs. */
  readonly instanceTypes: readonly string[];
  readonly maxNodes: number;
  readonly maxPods: number;
  /** The most that a full node holds. */
  readonly ipsPerNode: number;
}

/** `unsafe`: the subnets are not overrun, but something else is an error. */
export type Verdict = 'fits' | 'does-not-fit' | 'unsafe' | 'differs-from-spec' | 'not-checked';

export interface NodeReport {
  readonly name: string;
  readonly instanceType?: string;
  readonly maxPods: number;
  /** The pods that its IPs can serve. */
  readonly networkMaxPods?: number;
  /** IPs attached for pods. */
  readonly poolAddresses?: number;
  /** Whether the CNI can attach no more. */
  readonly poolFull?: boolean;
  /** Pods that hold one of those IPs. */
  readonly pods?: number;
  /** Pods that have had none for over a minute. */
  readonly waitingPods?: number;
}

/** One thing that `--expect` compared. */
export interface Expectation {
  readonly subject: string;
  readonly expected: string;
  readonly found: string;
  /** `unread`: a call failed. `no-nodes`: nothing runs yet that could show it. */
  readonly status: 'same' | 'differs' | 'unread' | 'no-nodes';
}

/** Plain data: what `audit --json` prints. */
export interface AuditResult {
  readonly formatVersion: 1;
  readonly name: string;
  readonly verdict: Verdict;
  /** When a live cluster was read. */
  readonly takenAt?: string;
  /** The day of the newest facts about instance types, as YYYY-MM-DD. Absent where EC2 was asked. */
  readonly catalogDate?: string;
  /** The cluster in the planner's terms. Absent, with `plan`, where a spec cannot describe it. */
  readonly spec?: ClusterSpec;
  readonly plan?: ClusterPlan;
  /** What each of the spec's groups stands for in the input. */
  readonly sources: Readonly<Record<string, readonly string[]>>;
  readonly subnets: readonly SubnetReport[];
  readonly groups: readonly GroupReport[];
  /** Cluster Autoscaler's `--max-nodes-total`, which the count relies on. */
  readonly maxNodesTotal?: number;
  readonly nodes: readonly NodeReport[];
  /** With `--expect` only. */
  readonly expectations?: readonly Expectation[];
  /** The gravest first. */
  readonly findings: readonly Finding[];
}
