import type { ClusterPlan, Finding, Severity } from './cluster-plan';
import { formatCount } from './util/format';

interface FindingKind {
  readonly severity: Severity;
  readonly meaning: string;
  /** AWS or the node would refuse the result, so `acknowledge` cannot accept it. */
  readonly fatal?: true;
}

const error = (meaning: string): FindingKind => ({ severity: 'error', meaning });
const fatal = (meaning: string): FindingKind => ({ severity: 'error', meaning, fatal: true });
const warning = (meaning: string): FindingKind => ({ severity: 'warning', meaning });
const info = (meaning: string): FindingKind => ({ severity: 'info', meaning });

export const FINDINGS = {
  'subnet-exhausted': error('A subnet has fewer IPs than its worst case needs.'),
  'prefixes-exhausted': error('A subnet has enough IPs, but may have too few wholly free /28s for prefixes.'),
  'subnet-size-unknown': info('A subnet has no known CIDR, so `terraform plan` checks its size instead.'),
  'cidrs-unpinned': warning('Demand appended a block, which lower demand would remove again.'),
  'placements-unpinned': warning("Groups continue in a zone's next subnet, and growth can shift their limits."),
  'lock-stale': warning("The lock does not have this plan's limits, CIDR blocks or warm targets."),
  'limits-held': info('The lock keeps limits that the spec alone would lower.'),
  'subnet-discovery': info("A tag for the CNI's subnet discovery would spread ENIs over a zone's subnets."),
  'control-plane-shared': info('The control plane has no subnets of its own.'),
  'control-plane-room': error('A subnet that the control plane uses has too little room for an upgrade.'),
  'control-plane-zones': fatal('The control plane has fewer than two zones.'),
  'zone-refused': fatal('EKS puts no control plane in this zone.'),
  'cidr-association': fatal('AWS does not allow these blocks in one VPC.'),
  'cidr-docker-range': warning('A block overlaps 172.17.0.0/16, which Docker and some AWS services use.'),
  'service-cidr-overlap': fatal('The service range overlaps the VPC.'),
  'load-balancer-room': warning('Nodes can leave an internal load balancer fewer than the 8 free IPs that it needs.'),
  'nat-idle-timeout': info('A NAT gateway drops an idle connection after 350 s, whatever the ENIs allow.'),
  'local-zone-managed': warning('EKS may refuse a managed group in a Local Zone.'),
  'quota-vpc-blocks': warning('The VPC has more blocks than its quota allows.'),
  'quota-enis': warning('A zone can need more ENIs than its quota allows.'),
  'quota-address-usage': warning('The VPC can exceed its network address usage quota.'),
  'quota-managed-groups': warning('There are more managed groups than the quota allows.'),
  'quota-group-nodes': warning('A managed group has more nodes than the quota allows.'),
  'mode-unsupported': fatal('The IP mode cannot work with this setting, type or operating system.'),
  'windows-ignores-mode': error('Windows nodes have neither custom networking nor pod security groups.'),
  'no-pod-eni': fatal('The settings leave a type no ENI for pod IPs.'),
  'prefix-on-xen': warning('A Xen type has no prefixes and falls back to secondary IPs.'),
  'prefix-sparse': warning('Nodes with so few pods hold more IPs with prefixes than without.'),
  'no-trunk': info('A type has no trunk ENI, so pods with security groups cannot run on it.'),
  'cni-version': fatal('The pinned CNI version lacks a feature that the spec uses.'),
  'minimum-without-warm': error('MINIMUM_IP_TARGET without WARM_IP_TARGET freezes the pool.'),
  'warm-without-minimum': warning('WARM_IP_TARGET without MINIMUM_IP_TARGET calls EC2 as each pod starts and exits.'),
  'target-ignored': warning('The CNI ignores a target beside the other settings.'),
  'target-exceeds-node': warning('A target is above the IPs that a node can have.'),
  'warm-eni-zero': warning('WARM_ENI_TARGET=0 creates and deletes an ENI over and over.'),
  'prefix-targets-zero': fatal('With prefixes and every target at 0, aws-node exits.'),
  'warm-below-churn': warning('The warm margin is too small for the declared churn.'),
  'churn-margin': warning('A full node has too few spare IPs for the declared churn.'),
  'full-node-no-spare': warning('Nodes are expected to be nearly full, and a full one has no spare IP.'),
  'slower-than-stock': warning("With these warm targets, pods wait longer for an IP than with AWS's defaults."),
  'per-group-saves': info('With `cni.perGroup`, the nodes would hold at least a fifth fewer IPs.'),
  'max-pods-takes-blocks': info('The cluster takes several CIDR blocks only because max-pods is far above its pods.'),
  'ec2-throttling': warning("The pools' growth in a full scale-out runs into EC2's request limit."),
  'max-pods-exceeds-addresses': error('kubelet would admit pods that the node has no IP for.'),
  'expected-pods-exceed-max': error('A typical node is expected to hold more pods than a full one can.'),
  'reserved-memory': error("The memory reserved for max-pods leaves nothing of the node's memory."),
  'reserved-memory-high': warning("The memory reserved for max-pods is over half of the node's memory."),
  'version-skew': fatal("A group's version is newer than the control plane's, or over three minor versions older."),
  'extended-support': warning('The Kubernetes version has left standard support, so EKS bills extra for it.'),
  'slow-roll': warning("Replacing a managed group's nodes can take more than a working day."),
  'no-image': fatal('The operating system has no EKS AMI for a type.'),
  'mixed-images': fatal("A group's types need different AMIs."),
  'mixed-sizes': warning("A group's types differ in size, and Cluster Autoscaler assumes the first."),
  'max-pods-cut': warning('One type with few IPs lowers the max-pods of its whole group.'),
  'too-many-types': fatal('A group has more types than AWS accepts.'),
  'selector-unpinned': warning("A newer catalog can change a selector's types, which replaces a managed group."),
  'selector-newer-types': info('Types would match the selector, but are newer than the catalog.'),
  'selector-skips-types': info('Types match the selector but cannot run with these settings.'),
  'conntrack-on-xen': fatal('Timeouts are set for a Xen type, which cannot take them.'),
  'conntrack-left-out': warning('The default timeouts are left out because of a Xen type.'),
  'conntrack-not-copied': error("The pinned CNI version does not copy the timeouts to pods' ENIs."),
  'conntrack-defaults-differ': warning("With no timeouts set, the cluster's types drop idle flows at different ages."),
  'warm-pool-unsupported': fatal('AWS, the AMI or the kind of group cannot have this warm pool.'),
  'karpenter-drops-types': warning('With timeouts set, Karpenter never launches metal or Xen types.'),
  'karpenter-no-types': fatal("Karpenter would launch none of the group's types."),
  'karpenter-pools': info("The group's types differ in max-pods, so its limit is shared among several NodePools."),
  'karpenter-idle-pools': warning("A NodePool's share of the group's limit has no room for a node."),
  'node-pool-surge': warning('The subnets could not hold every Spot node and its replacement at once.'),
  'no-room-for-pods': error("DaemonSets or kubelet's reservations leave a node no room for another pod."),
  'efa-unsupported': fatal("The group's types, operating system or kind cannot have `efa`."),
  'efa-several-zones': info('An EFA group has several zones, and EFA traffic stays in one.'),
  'gpu-device-plugin': error('GPU nodes need a device plugin, and can halt Cluster Autoscaler without one.'),
  'no-instance-store': warning('`instanceStore` is set for types that have no local NVMe disk.'),
  'from-zero-tag-unknown': warning(
    'A resource has no tag, so pods that ask for it never scale the group out from zero.',
  ),
  'karpenter-huge-pages': warning('Karpenter knows nothing of the huge pages that an EFA node sets aside.'),
  'karpenter-fractional-gpu': warning('Karpenter counts no GPU on a type that has a fraction of one.'),
  'bottlerocket-cluster-name': fatal('Bottlerocket does not boot with this cluster name.'),
  'spare-nodes-cost': info('Spare nodes run, and are billed, all the time.'),
  'total-nodes-capped': info("The subnets' sizes rely on Cluster Autoscaler keeping to `maxTotalNodes`."),
  'total-nodes-karpenter': warning("Karpenter's nodes use up `maxTotalNodes` without obeying it."),
  'total-nodes-that-fit': info("The groups' maxima do not fit together, but a `maxTotalNodes` would."),
} as const satisfies Record<string, FindingKind>;

/** Codes that no finding has any more. A stored spec may still acknowledge them. */
export const RETIRED_CODES = [
  'stock-kept',
  'karpenter-limit-raised',
  'placements-required',
  'no-room-for-change',
  'former-nodes',
  'destroy-first',
];

/** One of the planner's finding codes, such as `'subnet-exhausted'`. */
export type FindingCode = keyof typeof FINDINGS;

export function finding(code: FindingCode, path: string, message: string, fix: string): Finding {
  return { code, severity: FINDINGS[code].severity, path, message, fix };
}

export const isError = ({ severity }: Finding): boolean => severity === 'error';

export const isExhaustion = ({ code }: Finding): boolean =>
  code === 'subnet-exhausted' || code === 'prefixes-exhausted';

const RANK: Record<Severity, number> = { error: 0, warning: 1, info: 2 };

export const gravestFirst = <T extends Finding>(findings: readonly T[]): T[] =>
  [...findings].sort((a, b) => RANK[a.severity] - RANK[b.severity]);

/** Lowers the accepted findings to `info`, and puts the gravest first. */
export function rankFindings(findings: readonly Finding[], acknowledge: readonly string[] = []): Finding[] {
  return gravestFirst(
    findings.map((each) =>
      acknowledge.includes(each.code) ? { ...each, severity: 'info', acknowledged: true } : each,
    ),
  );
}

/** A construct was given a well-formed plan that has error findings. */
export class PlanError extends Error {
  override readonly name = 'PlanError';
  /** The plan's findings of the severity `error`. */
  readonly findings: readonly Finding[];

  constructor(
    plan: Pick<ClusterPlan, 'name' | 'findings'>,
    /** The path of the construct that refused the plan. */
    readonly constructPath: string,
  ) {
    const errors = plan.findings.filter(isError);
    const lines = errors.map((finding) => `  - ${formatFinding(finding)}`);
    // It is only info, but it may be the cheapest way out, and a construct that throws prints no plan.
    const cap = plan.findings.find(({ code }) => code === 'total-nodes-that-fit');
    if (cap && errors.some(isExhaustion)) lines.push(`Or cap the cluster. ${cap.message} ${cap.fix}`);
    const count = formatCount(errors.length, 'error');
    super(`${constructPath}: the plan for cluster "${plan.name}" has ${count}:\n${lines.join('\n')}`);
    this.findings = errors;
  }
}

export const formatFinding = ({ code, path, message, fix }: Finding): string => `[${code}] ${path}: ${message} ${fix}`;
