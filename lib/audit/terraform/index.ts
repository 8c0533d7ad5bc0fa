import type { Finding } from '../../plan/cluster-plan';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundGroup, Inventory } from '../inventory/inventory';
import { at, text, texts } from '../inventory/json-values';
import { ofNeighbour } from '../inventory/unknowns';
import { type Cluster, findClusters } from './cluster';
import { readCni } from './cni';
import { incompletePlan, isUnknown, readDocument } from './document';
import { readGroups } from './groups';
import { readControllers, readManifests, unreadableNodePools } from './manifests';
import { subnetsOf } from './network';
import { otherLaunchers, serverless, withOtherUsers } from './other-users';

/** What the output of `terraform show -json` holds of one cluster. `select` names it where there are several. */
export function readTerraform(json: unknown, select?: string): Inventory {
  const root = readDocument(json);
  const [cluster, ...others] = findClusters(root, select);
  // A group that could belong to several clusters is counted once.
  const claimed = new Set<string>();
  const read = (one: Cluster): Omit<Inventory, 'format' | 'subnets'> => {
    const { name, resource } = one;
    const groups = readGroups(one).filter(({ source }) => !claimed.has(source));
    for (const { source } of groups) claimed.add(source);
    const findings: Finding[] = [];
    const ipv6 = at(resource?.values, 'kubernetes_network_config', 'ip_family') === 'ipv6';
    const cni = readCni(one, findings);
    return { name, ipv6, cni, groups, findings, controlPlaneSubnets: one.subnets, ...readControllers(one) };
  };
  const own = read(cluster);
  const neighbours = others.map((other) => ({ ...read(other), uncounted: serverless(other) }));

  const manifests = readManifests(root);
  const hasPools = manifests.some(({ object }) => at(object, 'kind') === 'NodePool');
  /** The `ref` of each subnet in which a cluster may launch nodes. */
  const reachOf = (name: string, groups: readonly FoundGroup[], also: readonly string[]): string[] => {
    const tagged = subnetsOf(root).filter(({ tags }) => tags[KARPENTER_DISCOVERY_TAG] === name);
    return [...also, ...groups.flatMap(({ subnets }) => subnets), ...tagged.map(({ ref }) => ref)];
  };
  const ownReach = reachOf(own.name, own.groups, own.groups.length > 0 ? [] : cluster.subnets);
  const fromNeighbours = neighbours.flatMap(({ karpenter, ...other }) => {
    const reach = reachOf(other.name, other.groups, other.controlPlaneSubnets);
    if (!reach.some((ref) => ownReach.includes(ref))) return [];
    const isSeen = hasPools || karpenter?.source === own.karpenter?.source;
    return ofNeighbour(isSeen ? other : { ...other, karpenter }, reach);
  });
  const { resource } = cluster;
  const versioned = [resource, ...root.managed('aws_eks_node_group')];
  return {
    ...own,
    format: 'terraform',
    isNew: resource && !resource.isData && isUnknown(resource, 'arn'),
    kubernetesVersion: texts(versioned.map((one) => one?.values.version))[0],
    serviceCidr: text(at(resource?.values, 'kubernetes_network_config', 'service_ipv4_cidr')),
    subnets: withOtherUsers(root, claimed),
    manifests,
    uncounted: [...unreadableNodePools(root), ...serverless(cluster), ...otherLaunchers(cluster), ...fromNeighbours],
    neighbours: neighbours.filter(({ groups }) => groups.length > 0),
    findings: [...own.findings, ...incompletePlan(json)],
  };
}
