import type { Finding } from '../../plan/cluster-plan';
import { groupBy, sum } from '../../plan/util/arithmetic';
import { contains, parseCidr, usableAddresses } from '../../plan/util/cidr';
import { formatCount, formatList } from '../../plan/util/format';
import { assumed, finding, notCounted } from '../findings';
import { DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundCni, FoundGroup, FoundSubnet, Inventory } from '../inventory/inventory';
import { withOtherCni } from '../kubernetes/cni';
import { addressesOn, type ClusterView, freePrefixes, type LiveSubnet, rangeOfIp } from './cluster-view';
import type { Gap, Snapshot } from './snapshot';

/** @param counted The sources of the groups whose nodes' IPs are not to be taken as held by others. */
export function liveInventory(view: ClusterView, counted: ReadonlySet<string | undefined>): Inventory {
  const { name, kubernetesVersion, ipv6, serviceCidr, controlPlaneSubnets, groups, workloads, gaps, cni } = view;
  const isCounted = ({ group }: { group?: FoundGroup }): boolean => counted.has(group?.source);
  const heldByOthers = (subnet: LiveSubnet): FoundSubnet => {
    const { id, zone, zoneId, cidr, prefixReservations, unlisted } = subnet;
    const range = parseCidr(cidr);
    const others = subnet.enis.filter((eni) => !isCounted(eni));
    // Without the ENIs, only each node's primary IP is certain to be theirs.
    const nodes = view.enis ? [] : (view.nodes ?? []).filter(isCounted);
    const primaryIps = nodes.filter(({ address }) => address && contains(range, rangeOfIp(address))).length;
    const reserved = sum(subnet.explicitReservations, (part) => parseCidr(part).size);
    const used = sum(others, addressesOn) + unlisted - primaryIps + reserved;
    return {
      ...{ ref: id, id, zone, zoneId, cidr, prefixReservations },
      // An older snapshot says only whether the subnet is tagged in.
      tags: subnet.tags ?? (subnet.discovery ? { [DISCOVERY_TAG]: '1' } : {}),
      usedAddresses: Math.max(0, Math.min(used, usableAddresses(range))),
      freePrefixes: view.enis && Math.max(0, freePrefixes(subnet, others, prefixReservations) - unlisted),
    };
  };
  return {
    ...{ format: 'live', name, kubernetesVersion, ipv6, serviceCidr, controlPlaneSubnets, groups },
    subnets: view.subnets?.map(heldByOthers) ?? [],
    cni: cniOf(view),
    autoscaler: workloads?.autoscaler,
    // All NodePools were listed, so a Karpenter that has none launches nothing.
    karpenter: groups.some(({ kind }) => kind === 'karpenter') ? workloads?.karpenter : undefined,
    findings: [...gaps.map((gap) => gapFinding(gap, name)), ...(cni || workloads ? [] : [NO_CNI]), ...strayNodes(view)],
  };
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
    ['KubectlFailed', 'Check the network and your sign-in, and that your role has an access entry in the cluster.'],
  ]);
  const allow = call.includes(':') ? `Allow ${call} in IAM.` : `Allow "${call}" in RBAC.`;
  const fix = denied ? allow : (remedies.get(reason) ?? 'Check the network, and run the audit again.');
  const message = `${call} ${denied ? 'was denied' : `failed (${reason})`}. The audit lacks ${lacking}.`;
  return finding('call-failed', call, message, fix);
}

/** A group is counted by its limit and its subnets. Running nodes can outlast those, or be in no group. */
function strayNodes(view: ClusterView): Finding[] {
  const onEc2 = (view.nodes ?? []).filter(({ computeType }) => computeType !== 'hybrid');
  return [...groupBy(onEc2, (node) => node.group)].flatMap(([group, nodes]) => {
    if (!group) {
      const message =
        `No group that the audit found holds ${formatCount(nodes.length, 'node')}: ${formatList(nodes.map(({ name }) => name))}. ` +
        'Their IPs count as they are now, with no growth.';
      const fix =
        'Leave room for whatever launches them, such as Fargate or EKS Auto Mode, and pass --acknowledge not-counted.';
      return notCounted('nodes', message, fix);
    }
    const homes = nodes.flatMap(({ enis }) => enis.find((eni) => eni.primary)?.subnet ?? []);
    const elsewhere = homes.filter((subnet) => group.subnets.length > 0 && !group.subnets.includes(subnet));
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
