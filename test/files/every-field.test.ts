import { stringify } from 'yaml';
import { parseSpec, specFileSchema } from '../../lib/files/read-spec';
import { readDocument } from '../../lib/files/document';
import { schemaProblems } from '../../lib/plan/validation/schema-problems';
import { SPEC } from '../cli/fixtures';

const conntrack = { tcpEstablishedSeconds: 600, udpStreamSeconds: 120, udpSeconds: 30 };
const daemons = { hostNetwork: 2, podNetwork: 1 };
const reserved = { cpu: '1', memory: '1Gi', 'ephemeral-storage': '1Gi' };

// Each value is well formed. They need not make one cluster: reading comes before the rules between fields.
const EVERY_FIELD = {
  $schema: 'spec.schema.json',
  formatVersion: 1,
  name: '2026',
  kubernetesVersion: '1.30',
  zones: ['us-east-1a'],
  network: {
    cidrs: ['10.0.0.0/16'],
    podCidrs: ['100.64.0.0/16'],
    subnets: [
      {
        ...{ zone: 'us-east-1a', cidr: '10.0.0.0/20', id: 'subnet-1', role: 'node' },
        ...{ usedAddresses: 0, freePrefixes: 9, prefixReservations: ['10.0.8.0/21'] },
      },
    ],
    zoneSlots: 7,
    controlPlaneZones: ['us-east-1a'],
    serviceCidr: '172.20.0.0/16',
    zoneIds: { 'us-east-1a': 'use1-az1' },
    surviveZoneLoss: true,
    spareAddresses: 8,
    quotas: { vpcBlocks: 5, enisPerZone: 5000, networkAddressUsage: 64000, managedGroups: 30, nodesPerManagedGroup: 9 },
  },
  cni: {
    ...{ ipMode: 'prefix', customNetworking: true, podSecurityGroups: false, maxEni: 2, tuning: 'balanced' },
    ...{ version: 'v1.23.2-eksbuild.1', cooldownSeconds: 30, perGroup: true },
    ...{ warmIpTarget: 1, minimumIpTarget: 2, warmEniTarget: 0, warmPrefixTarget: 1 },
  },
  conntrack,
  daemons,
  maxTotalNodes: 100,
  catalog: 'catalog.json',
  acknowledge: ['slow-roll'],
  instanceTypeFacts: {
    'x9.large': {
      ...{ enis: 3, addressesPerEni: 10, vcpus: 2, memoryMiB: 8192, architecture: 'x86_64', hypervisor: 'nitro' },
      ...{ metal: false, burstable: false, hibernation: true, networkCards: 1, defaultTcpTimeoutSeconds: 350 },
      ...{ instanceStoreGB: 75, efaInterfaces: 1, enisPerCard: [3], clusterPlacement: true, spot: true },
      capacityBlock: false,
      accelerator: { kind: 'neuron', count: 1, logicalCount: 1, cores: 2 },
    },
  },
  nodeGroups: {
    a: {
      ...{ instanceTypes: ['m5.large'], minNodes: 0, maxNodes: 9, maxUnavailable: 3, spareNodes: 2, conntrack: false },
      ...{ zones: ['us-east-1a'], subnets: ['subnet-1'], placements: { 'us-east-1a': 9 } },
      ...{ expectedPods: 9, maxPods: 20, podChurnPerMinute: 0.5, securityGroupPods: 1, kubernetesVersion: '1.30' },
      ...{ kind: 'self-managed', os: 'al2023', capacityType: 'spot', rollingUpdate: true, instanceStore: 'raid0' },
      ...{ efa: false, warmIpTarget: 2, minimumIpTarget: 8 },
      daemons,
      labels: { a: '1', b: 'true', c: '' },
      taints: [{ key: 'a', value: '1', effect: 'NoSchedule' }],
      warmPool: { size: 2, state: 'running', prePullImages: ['pause:3.10'] },
      kubelet: {
        systemReserved: reserved,
        kubeReserved: reserved,
        evictionHard: {
          ...{ 'memory.available': '5%', 'nodefs.available': '1Gi', 'imagefs.available': '15%' },
          ...{ 'nodefs.inodesFree': '1000', 'imagefs.inodesFree': '5%', 'pid.available': '100' },
        },
        podsPerCore: 10,
      },
    },
    b: {
      instanceTypes: {
        ...{ families: ['m7i'], categories: ['m'], generations: [7], architectures: ['arm64'], accelerator: 'nvidia' },
        ...{ vcpus: { min: 2, max: 8 }, memoryGiB: { min: 0.5, max: 32 }, metal: false },
      },
      maxNodes: 9,
      maxUnavailable: '10%',
      spareNodes: { count: 1, prePullImages: ['pause:3.10'] },
      conntrack,
    },
  },
};
const pooled = {
  ...{ kind: 'karpenter', instanceTypes: ['m5.large'], capacityType: ['spot', 'on-demand'] },
  limits: { cpu: 400, memory: '1600Gi', pods: 5000 },
};
const SPECS = [EVERY_FIELD, { ...EVERY_FIELD, conntrack: false, nodeGroups: { pooled } }];

/** The fields and forms of a schema that none of these values has. */
function unused(schema: any, values: any[], path: string): string[] {
  const given = values.filter((value) => value !== undefined);
  if (given.length === 0) return [path];
  if (schema.wrapped) return unused(schema.wrapped, given, path);
  if (schema.getter) {
    return schema.getter(undefined).options.flatMap((form: any) => {
      const own = given.filter((value) => schema.getter(value) === form);
      return unused(form, own, `${path} as ${form.type}`);
    });
  }
  if (schema.item ?? schema.value) return unused(schema.item ?? schema.value, given.flatMap(Object.values), path);
  return Object.entries(schema.entries ?? {}).flatMap(([key, field]) => {
    const own = given.map((value) => value[key]);
    return unused(field, own, `${path}.${key}`);
  });
}

test('the samples have every field in each of its forms', () => {
  expect(SPECS.flatMap((spec) => schemaProblems(specFileSchema, spec))).toEqual([]);
  expect(unused(specFileSchema, SPECS, 'spec')).toEqual([]);
});

test.each<[string, (spec: object) => string]>([
  ['JSON', (spec) => JSON.stringify(spec)],
  ['YAML', (spec) => stringify(spec)],
  ['YAML without quotes', (spec) => stringify(spec).replaceAll('"', '')],
])('every field reads from %s as it stands in code', (_, format) => {
  for (const spec of SPECS) expect(readDocument(format(spec), 'spec', specFileSchema).value).toStrictEqual(spec);
});

test('a field that takes a number or text reads numbers as any other field does', () => {
  const read = (text: string) => parseSpec(`${SPEC}    maxUnavailable: ${text}\n`, 'spec.yaml').spec.nodeGroups.workers;
  expect(['3', '"3"', '3.0', '3%'].map((text) => read(text)!.maxUnavailable)).toEqual([3, 3, 3, '3%']);
  expect(() => read('010')).toThrow(/octal/);
  expect(() => read('101')).toThrow(/from 1 to 100/);
});
