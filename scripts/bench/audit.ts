// The audit's large inputs.
import type { Snapshot } from '../../lib/audit';
import type { FoundGroup } from '../../lib/audit/inventory/inventory';
import type { SnapshotEni, SnapshotNode } from '../../lib/audit/live/snapshot';

const PODS_PER_NODE = 30;
const NODES_PER_GROUP = 250;

/** m5.xlarge nodes under AWS's defaults: 30 pods fill all four interfaces. Each group has a /17 of its own. */
export function snapshotOf(size: number): Snapshot {
  const groups: FoundGroup[] = [];
  const enis: SnapshotEni[] = [];
  const nodes: SnapshotNode[] = [];
  const subnets: Snapshot['subnets'] = [];
  for (let group = 0; group < size / NODES_PER_GROUP; group += 1) {
    const subnet = `subnet-${group.toString(16).padStart(17, '0')}`;
    const address = (offset: number): string => `10.${group >> 1}.${(group & 1) * 128 + (offset >> 8)}.${offset & 255}`;
    const instances: string[] = [];
    let next = 4;
    while (instances.length < NODES_PER_GROUP) {
      const instance = `i-${nodes.length.toString(16).padStart(17, '0')}`;
      const pods = { addressed: PODS_PER_NODE, hostNetwork: 2, waiting: 0, refused: 0, branchAddresses: [] };
      const name = `ip-${address(next).replaceAll('.', '-')}.ec2.internal`;
      nodes.push({ name, instance, type: 'm5.xlarge', maxPods: 58, address: address(next), pods });
      instances.push(instance);
      for (let device = 0; device < 4; device += 1) {
        const id = `eni-${enis.length.toString(16).padStart(17, '0')}`;
        const addresses = Array.from({ length: 15 }, () => address(next++));
        enis.push({ id, subnet, kind: 'instance', instance, primary: device === 0, addresses, prefixes: [] });
      }
    }
    const reservations = { prefixReservations: [], explicitReservations: [] };
    const zone = `us-east-1${'abc'[group % 3]}`;
    subnets.push({ id: subnet, zone, cidr: `${address(0)}/17`, available: 32_767 - next, ...reservations });
    groups.push({
      ...{ source: `managed group g${group}`, name: `g${group}`, kind: 'managed', os: 'al2023' },
      ...{ capacityType: 'on-demand', instanceTypes: ['m5.xlarge'], minNodes: 1, maxNodes: 400, eksImage: true },
      ...{ subnets: [subnet], timeouts: {}, labels: {}, taints: [], tags: {}, instances },
    });
  }
  return {
    ...{ formatVersion: 1, takenAt: '2026-01-01T00:00:00Z', name: 'bench', kubernetesVersion: '1.36', ipv6: false },
    ...{ controlPlaneSubnets: [], cni: { env: {}, podSubnets: [] }, groups, subnets, enis, nodes, gaps: [] },
  };
}

interface Resource {
  readonly address: string;
  readonly values: object;
  /** For each attribute that is known only after apply, the addresses whose ids it takes. */
  readonly references?: Readonly<Record<string, readonly string[]>>;
}

/** `terraform show -json` of a small cluster beside resources that are no part of it, many of a type that clusters use. */
export function terraformPlanOf(unrelated: number): object {
  const subnet = (name: string, zone: string, cidr_block: string): Resource => ({
    address: `aws_subnet.${name}`,
    values: { availability_zone: `us-east-1${zone}`, cidr_block },
  });
  const scaling_config = [{ min_size: 1, max_size: 10 }];
  const resources: Resource[] = [
    { address: 'aws_eks_cluster.main', values: { name: 'bench', version: '1.36' } },
    { address: 'aws_eks_addon.cni', values: { addon_name: 'vpc-cni' } },
    subnet('a', 'a', '10.0.0.0/20'),
    subnet('b', 'b', '10.0.16.0/20'),
    {
      address: 'aws_eks_node_group.web',
      values: { node_group_name: 'web', instance_types: ['m5.large'], scaling_config },
      references: { subnet_ids: ['aws_subnet.a', 'aws_subnet.b'] },
    },
  ];
  for (let n = 0; n < unrelated / 5; n += 1) {
    resources.push(
      subnet(`r${n}`, 'a', `10.${1 + (n >> 8)}.${n & 255}.0/24`),
      { address: `aws_s3_bucket.r${n}`, values: { bucket: `r${n}` } },
      { address: `aws_launch_template.r${n}`, values: { instance_type: 't3.small' } },
      { address: `aws_instance.r${n}`, values: {}, references: { subnet_id: [`aws_subnet.r${n}`] } },
      {
        address: `aws_autoscaling_group.r${n}`,
        values: { name: `r${n}`, min_size: 0, max_size: 2 },
        references: { vpc_zone_identifier: [`aws_subnet.r${n}`] },
      },
    );
  }
  const each = ({ references = {} }: Resource, value: (addresses: readonly string[]) => unknown): object =>
    Object.fromEntries(Object.entries(references).map(([key, addresses]) => [key, value(addresses)]));
  const planned = resources.map(({ address, values }) => {
    const [type, name] = address.split('.');
    return { address, mode: 'managed', type, name, values };
  });
  const configured = resources.map((resource) => ({
    address: resource.address,
    expressions: each(resource, (addresses) => ({ references: addresses.flatMap((to) => [`${to}.id`, to]) })),
  }));
  return {
    format_version: '1.2',
    planned_values: { root_module: { resources: planned } },
    resource_changes: resources.map((resource) => ({
      address: resource.address,
      change: { after_unknown: each(resource, () => true) },
    })),
    configuration: { root_module: { resources: configured } },
  };
}
