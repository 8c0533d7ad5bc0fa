import type { Finding } from '../../plan/cluster-plan';
import { notChecked, notCounted } from '../findings';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundGroup, Inventory, Uncounted } from '../inventory/inventory';
import { at, text, texts } from '../inventory/json-values';
import { ofNeighbour, unseenNodePools } from '../inventory/unknowns';
import { type Cluster, findClusters } from './cluster';
import { readCni } from './cni';
import { isUnknown, managed, readDocument, type TerraformDocument } from './document';
import { readGroups } from './groups';
import { helmReleases, readControllers, readManifests, unreadableNodePools } from './manifests';
import { Network } from './network';
import { otherLaunchers, serverless, withOtherUsers } from './other-users';

/** What the output of `terraform show -json` holds of one cluster. `select` names it where there are several. */
export function readTerraform(json: unknown, select?: string): Inventory {
  const document = readDocument(json);
  const network = new Network(document);
  const releases = helmReleases(document);
  const findings: Finding[] = [];
  const read = (one: Cluster, notes: Finding[]): Pick<Inventory, 'name' | 'ipv6' | 'cni' | 'groups'> => ({
    name: one.name,
    ipv6: at(one.resource?.values, 'kubernetes_network_config', 'ip_family') === 'ipv6',
    cni: readCni(document, releases, one, network, notes),
    groups: readGroups(document, one, network),
  });
  const { cluster, others } = findClusters(document, network, select);
  const own = read(cluster, findings);
  // A group that could belong to several clusters is counted once.
  const claimed = new Set(own.groups.map(({ source }) => source));
  const neighbours = others.map((other) => {
    const whole = read(other, []);
    const groups = whole.groups.filter(({ source }) => !claimed.has(source));
    for (const { source } of groups) claimed.add(source);
    return { ...whole, groups };
  });

  const values = cluster.resource?.values;
  const versions = managed(document, 'aws_eks_node_group').map((group) => group.values.version);
  const manifests = readManifests(document, releases, network);
  const controllers = readControllers(document, releases, cluster, network);
  const hasPools = manifests.some(({ object }) => at(object, 'kind') === 'NodePool');
  const ownSubnets = subnetsInReach(
    { ...cluster, subnets: own.groups.length > 0 ? [] : cluster.subnets },
    own.groups,
    network,
  );
  const fromNeighbours = others.flatMap((other, index): Uncounted[] => {
    const subnets = subnetsInReach(other, neighbours[index]?.groups ?? [], network);
    if (!subnets.some((ref) => ownSubnets.includes(ref))) return [];
    const { karpenter } = readControllers(document, releases, other, network);
    const found = serverless(document, other, network);
    if (karpenter && !hasPools && karpenter.source !== controllers.karpenter?.source) {
      found.push(unseenNodePools(karpenter.source, subnets));
    }
    return ofNeighbour(other.name, found);
  });
  return {
    ...own,
    ...controllers,
    format: 'terraform',
    isNew: cluster.resource && !cluster.resource.isData && isUnknown(cluster.resource, 'arn'),
    kubernetesVersion: texts([values?.version, ...versions])[0],
    serviceCidr: text(at(values, 'kubernetes_network_config', 'service_ipv4_cidr')),
    controlPlaneSubnets: cluster.subnets,
    subnets: withOtherUsers(document, network, claimed),
    manifests,
    uncounted: [
      ...unreadableNodePools(document, releases),
      ...serverless(document, cluster, network),
      ...otherLaunchers(document, cluster),
      ...fromNeighbours,
    ],
    neighbours: neighbours.filter(({ groups }) => groups.length > 0),
    findings: [...findings, ...incompletePlan(document)],
  };
}

/** The `ref` of each subnet in which the cluster may launch nodes. */
function subnetsInReach(cluster: Cluster, groups: readonly FoundGroup[], network: Network): string[] {
  const tagged = network.subnets.filter(({ tags }) => tags[KARPENTER_DISCOVERY_TAG] === cluster.name);
  return [...cluster.subnets, ...groups.flatMap(({ subnets }) => subnets), ...tagged.map(({ ref }) => ref)];
}

function incompletePlan({ errored, partial }: TerraformDocument): Finding[] {
  if (errored)
    return [notChecked('plan', 'Terraform failed before it finished this plan.', 'Correct that, and plan again.')];
  const message = 'This plan is partial, as with -target, and what it leaves out is not counted.';
  return partial ? [notCounted('plan', message, 'Audit a whole plan.')] : [];
}
