import type { Finding } from '../../plan/cluster-plan';
import { groupBy } from '../../plan/util/arithmetic';
import { formatCount, formatList } from '../../plan/util/format';
import type { ClusterFacts } from '../count/group-size';
import { assumed, finding, notCounted } from '../findings';
import type { FoundCni, Inventory } from '../inventory/inventory';
import { withOtherCni } from '../kubernetes/cni';
import type { SubnetReport } from '../result';
import { ClusterView } from './cluster-view';
import { nodeFindings, type NodeState, nodeStates } from './nodes';
import type { Gap, Snapshot, SnapshotNode } from './snapshot';
import { inspectSubnets } from './subnets';

/** What only a live cluster shows. */
export interface LiveFacts {
  readonly subnets: readonly SubnetReport[];
  readonly nodes: readonly NodeState[];
  readonly findings: readonly Finding[];
}

/** @param counted The sources of the groups whose nodes' IPs are not to be taken as held by others. */
export function liveInventory(view: ClusterView, counted: ReadonlySet<string>): Inventory {
  const { name, kubernetesVersion, ipv6, serviceCidr, controlPlaneSubnets, workloads, gaps, cni } = view.snapshot;
  return {
    ...{ format: 'live', name, kubernetesVersion, ipv6, serviceCidr, controlPlaneSubnets },
    subnets: view.subnets(counted),
    cni: cniOf(view.snapshot),
    autoscaler: workloads?.autoscaler,
    // All NodePools were listed, so a Karpenter that has none launches nothing.
    karpenter: view.groups.some(({ kind }) => kind === 'karpenter') ? workloads?.karpenter : undefined,
    groups: view.groups,
    findings: [...gaps.map((gap) => gapFinding(gap, name)), ...(cni || workloads ? [] : [NO_CNI])],
  };
}

export function inspectLive(view: ClusterView, facts: ClusterFacts): LiveFacts {
  const subnets = inspectSubnets(view, facts.cni);
  // Under another CNI, max-pods and the pods have nothing to do with the IPs on a node's ENIs.
  const nodes = facts.inventory.cni.other ? [] : nodeStates(view, facts);
  const findings = [
    ...subnets.findings,
    ...nodeFindings(view, nodes, facts),
    ...nodesOutsideGroups(view),
    ...outsideLimits(view),
  ];
  return { subnets: subnets.reports, nodes, findings };
}

function cniOf({ cni, workloads }: Snapshot): FoundCni {
  const found = cni ?? { env: {}, podSubnets: [], isAssumed: true };
  if (!workloads) return found;
  const known = withOtherCni(found, workloads.otherCnis, workloads.awsNodeRuns);
  if (cni || known.other || known.unknown || workloads.awsNodeRuns) return known;
  return { ...known, other: { name: 'A CNI other than aws-node', source: 'the cluster', overlay: false } };
}

const NO_CNI = assumed(
  'cni',
  "Neither aws-node nor the vpc-cni add-on was found. Assumed: the VPC CNI's stock settings.",
  'If the cluster runs another CNI, the numbers for each node do not apply.',
);

function gapFinding({ call, denied, reason, lacking }: Gap, cluster: string): Finding {
  const remedies = new Map([
    ['NoKubectl', 'Install kubectl and put it on PATH.'],
    ['NoContext', `Run \`aws eks update-kubeconfig --name ${cluster}\`. Behind a tunnel or proxy, pass --context.`],
    ['Unauthorized', 'Sign in, or give your role an access entry in the cluster.'],
  ]);
  const allow = call.includes(':') ? `Allow ${call} in IAM.` : `Allow "${call}" in RBAC.`;
  const fix = denied ? allow : (remedies.get(reason) ?? 'Check the network, and run the audit again.');
  const message = `${call} ${denied ? 'was denied' : `failed (${reason})`}. The audit lacks ${lacking}.`;
  return finding('call-failed', 'error', call, message, fix);
}

function nodesOutsideGroups(view: ClusterView): Finding[] {
  const nodes = view.nodes.filter(({ instance, computeType }) => computeType !== 'hybrid' && !view.groupOf(instance));
  if (nodes.length === 0) return [];
  const message =
    `No group that the audit found holds ${formatCount(nodes.length, 'node')}: ${formatList(nodes.map(({ name }) => name))}. ` +
    'Their IPs count as they are now, with no growth.';
  return [
    notCounted(
      'nodes',
      message,
      'Leave room for whatever launches them, such as Fargate or EKS Auto Mode, and pass --acknowledge not-counted.',
    ),
  ];
}

/** The plan counts a group by its limit and its subnets, which running nodes can outlast. */
function outsideLimits(view: ClusterView): Finding[] {
  const byGroup = groupBy(view.nodes, ({ instance }) => view.groupOf(instance));
  return view.groups.flatMap((group) => {
    const nodes = byGroup.get(group) ?? [];
    const homeOf = ({ instance }: SnapshotNode): string | undefined =>
      view.enisOf(instance).find((eni) => eni.primary)?.subnet;
    const homes = group.subnets.length > 0 ? nodes.flatMap((node) => homeOf(node) ?? []) : [];
    const elsewhere = homes.filter((subnet) => !group.subnets.includes(subnet));
    const above = nodes.length - (group.maxNodes ?? Infinity);
    const parts = [
      ...(above > 0 ? [`${formatCount(above, 'node')} above its maximum`] : []),
      ...(elsewhere.length > 0 ? [`${formatCount(elsewhere.length, 'node')} outside its subnets`] : []),
    ];
    if (parts.length === 0) return [];
    const message = `It runs ${parts.join(' and ')}. The plan counts only its maximum and an upgrade, in its own subnets.`;
    return notCounted(group.source, message, 'Audit again once the upgrade is over, or those nodes have gone.');
  });
}
