import { auditTerraform, type AuditResult, type Snapshot } from '../../lib/audit';
import type { FoundGroup } from '../../lib/audit/inventory/inventory';
import type { PodCounts, SnapshotEni } from '../../lib/audit/live/snapshot';

export const withCode = ({ findings }: AuditResult, code: string) => findings.filter((one) => one.code === code);
export const errors = ({ findings }: AuditResult) =>
  findings.filter(({ severity }) => severity === 'error').map(({ code }) => code);
export const base64 = (text: string) => Buffer.from(text).toString('base64');

export interface Block {
  values?: object;
  /** Attributes that are known only after apply, with the references of their expressions. */
  unknown?: Record<string, string[]>;
}

/** `terraform show -json` of a plan with these resources, by address, as for a root module in JSON syntax. */
export function tfPlan(blocks: Record<string, Block>, more: object = {}) {
  const all = Object.entries(blocks).map(([address, { values = {}, unknown = {} }]) => {
    const [, data, type, name, index] = /^(data\.)?(\w+)\.(\w+)(?:\[(.+)\])?$/.exec(address)!;
    const head = { address, mode: data ? 'data' : 'managed', type, name, index: index && JSON.parse(index) };
    const each = (value: (references: string[]) => unknown) =>
      Object.fromEntries(Object.entries(unknown).map(([key, references]) => [key, value(references)]));
    const expressions = each((references) =>
      references.length > 0 ? { references, constant_value: `\${${references[0]}}` } : undefined,
    );
    return {
      planned: { ...head, values },
      change: { address, change: { after_unknown: each(() => true) } },
      config: { address: address.replace(/\[.*/, ''), expressions },
    };
  });
  return {
    format_version: '1.2',
    planned_values: { root_module: { resources: all.map(({ planned }) => planned) } },
    resource_changes: all.map(({ change }) => change),
    configuration: { root_module: { resources: all.map(({ config }) => config) } },
    ...more,
  };
}

export const tfSubnet = (zone: string, cidr_block?: string, more: object = {}): Block => ({
  values: { availability_zone: `us-east-1${zone}`, cidr_block, ...more },
});

/** The references of `[aws_subnet.private[0].id, aws_subnet.private[1].id]`. */
export const BOTH_SUBNETS = ['aws_subnet.private[0].id', 'aws_subnet.private[1].id'];

export const tfGroup = (values: object = {}, unknown: Block['unknown'] = {}): Block => ({
  values: {
    node_group_name: 'web',
    instance_types: ['m5.large'],
    scaling_config: [{ min_size: 1, max_size: 10 }],
    ...values,
  },
  unknown: { ...(!('subnet_ids' in values) && { subnet_ids: BOTH_SUBNETS }), ...unknown },
});

export const tfAddon = (env: object): Block => ({
  values: { addon_name: 'vpc-cni', configuration_values: JSON.stringify({ env }) },
});

/** A cluster on two /20s with ten m5.large. A block given as `undefined` is left out. */
export function tfCluster(blocks: Record<string, Block | undefined> = {}, more: object = {}) {
  const all = {
    'aws_eks_cluster.main': { values: { name: 'prod', version: '1.35' } },
    'aws_eks_addon.cni': tfAddon({}),
    'aws_subnet.private[0]': tfSubnet('a', '10.0.0.0/20'),
    'aws_subnet.private[1]': tfSubnet('b', '10.0.16.0/20'),
    'aws_eks_node_group.web': tfGroup(),
    ...blocks,
  };
  return tfPlan(Object.fromEntries(Object.entries(all).filter(([, block]) => block)), more);
}

/** A live cluster in 10.0.0.0 of the given prefix length, whose addresses are handed out in order. */
export class Live {
  readonly snapshot: Snapshot;
  private next = 4;

  constructor(prefixLength: number, group: Partial<FoundGroup> = {}, env: Record<string, string> = {}) {
    const cidr = `10.0.0.0/${prefixLength}`;
    const available = 2 ** (32 - prefixLength) - 5;
    this.snapshot = {
      formatVersion: 1,
      takenAt: '2026-06-01T12:00:00.000Z',
      name: 'prod',
      kubernetesVersion: '1.35',
      ipv6: false,
      controlPlaneSubnets: [],
      cni: { env, version: 'v1.22.1-eksbuild.1', podSubnets: [] },
      groups: [
        {
          ...{ source: 'managed group web', name: 'web', kind: 'managed', os: 'al2023', capacityType: 'on-demand' },
          ...{ instanceTypes: ['m5.large'], minNodes: 1, maxNodes: 4, subnets: ['subnet-a'], eksImage: true },
          ...{ timeouts: {}, labels: {}, taints: [], tags: {}, instances: [] },
          ...group,
        },
      ],
      subnets: [
        { id: 'subnet-a', zone: 'us-east-1a', cidr, available, prefixReservations: [], explicitReservations: [] },
      ],
      enis: [],
      nodes: [],
      gaps: [],
    };
  }

  /** An interface with this many addresses, or with the addresses at these offsets. */
  eni(addresses: number | number[], more: Partial<SnapshotEni> = {}) {
    const offsets = Array.isArray(addresses) ? addresses : Array.from({ length: addresses }, () => this.next++);
    const id = `eni-${this.snapshot.enis!.length}`;
    const eni = { id, subnet: 'subnet-a', kind: 'other' as const, prefixes: [], ...more };
    this.snapshot.enis!.push({ ...eni, addresses: offsets.map((offset) => `10.0.${offset >> 8}.${offset & 255}`) });
    this.snapshot.subnets![0]!.available -= offsets.length + 16 * eni.prefixes.length;
    return this;
  }

  /** As in EC2, the free count falls by the whole reservation at once, and not again for a prefix inside it. */
  reserve(cidr: string, prefixes: string[] = [], holder: Partial<SnapshotEni> = {}) {
    this.snapshot.subnets![0]!.prefixReservations.push(cidr);
    this.snapshot.subnets![0]!.available -= 2 ** (32 - Number(cidr.split('/')[1])) - 16 * prefixes.length;
    return prefixes.length > 0 ? this.eni(1, { prefixes, ...holder }) : this;
  }

  /** A node of the group, with an interface for each count of addresses. */
  node(type: string, maxPods: number, enis: number[], pods: Partial<PodCounts>) {
    const instance = `i-${this.snapshot.nodes!.length}`;
    enis.forEach((addresses, index) => this.eni(addresses, { kind: 'instance', instance, primary: index === 0 }));
    const counts = { addressed: 0, hostNetwork: 2, waiting: 0, refused: 0, branchAddresses: [], ...pods };
    this.snapshot.nodes!.push({ name: `node-${instance}`, instance, type, maxPods, address: '10.0.0.4', pods: counts });
    this.snapshot.groups[0]!.instances!.push(instance);
    return this;
  }
}

export const audit = (blocks: Record<string, Block | undefined>) => auditTerraform(tfCluster(blocks));

/** The errors and warnings that a person sees. */
export const problems = ({ findings }: AuditResult) => findings.filter(({ severity }) => severity !== 'info');

export const sized = (max_size: number, values: object = {}, unknown: Block['unknown'] = {}) =>
  tfGroup({ scaling_config: [{ min_size: 1, max_size }], ...values }, unknown);

export const smallSubnets = {
  'aws_subnet.private[0]': tfSubnet('a', '10.0.0.0/24'),
  'aws_subnet.private[1]': tfSubnet('b', '10.0.1.0/24'),
};

/** A NodePool of m5.xlarge with its EC2NodeClass, and the two /20s tagged for it. */
export function nodePool(
  spec: object,
  classSpec: object = {},
  requirements: object[] = [{ key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['m5.xlarge'] }],
): Record<string, Block> {
  const tags = { 'karpenter.sh/discovery': 'prod' };
  const object = (kind: string, body: object) => ({
    values: { manifest: { apiVersion: 'v1', kind, metadata: { name: 'all' }, spec: body } },
  });
  return {
    'aws_subnet.private[0]': tfSubnet('a', '10.0.0.0/20', { tags }),
    'aws_subnet.private[1]': tfSubnet('b', '10.0.16.0/20', { tags }),
    'kubernetes_manifest.class': object('EC2NodeClass', { subnetSelectorTerms: [{ tags }], ...classSpec }),
    'kubernetes_manifest.pool': object('NodePool', {
      template: { spec: { nodeClassRef: { name: 'all' }, requirements } },
      ...spec,
    }),
  };
}
