import { auditEksctl } from '../../../lib/audit';
import { readEksctl } from '../../../lib/audit/eksctl';
import { errors, problems } from '../fixtures';

const config = (more: object = {}) => ({
  apiVersion: 'eksctl.io/v1alpha5',
  kind: 'ClusterConfig',
  metadata: { name: 'prod', region: 'eu-west-1' },
  ...more,
});
const read = (more: object) => readEksctl([config(more)]);
const managed = (group: object, more: object = {}) => ({ managedNodeGroups: [{ name: 'web', ...group }], ...more });
const groupOf = (group: object) => read(managed(group)).groups[0]!;
const described = (id: string, zone: string, cidr: string) => ({
  ...{ ref: id, id, zone: `eu-west-1${zone}`, cidr },
  ...{ tags: {}, prefixReservations: [] },
});

describe("eksctl's own VPC", () => {
  test('is eight /19s of 192.168.0.0/16, the public ones first', () => {
    expect(read({}).subnets.map(({ cidr }) => cidr)).toEqual([0, 32, 64, 96, 128, 160].map((n) => `192.168.${n}.0/19`));
  });

  test('has two zones in us-east-1, and sixteen parts from five zones', () => {
    expect(read({ metadata: { region: 'us-east-1' } }).subnets).toHaveLength(4);
    const availabilityZones = [...'abcdf'].map((letter) => `us-east-1${letter}`);
    expect(read({ availabilityZones }).subnets.at(-1)!.cidr).toBe('192.168.144.0/20');
  });

  test('takes nodes in its public subnets, unless the group asks for private ones', () => {
    expect(groupOf({}).subnets).toEqual([...'abc'].map((letter) => `public subnet of eu-west-1${letter}`));
    const group = groupOf({ privateNetworking: true, availabilityZones: ['eu-west-1b'] });
    expect(group.subnets).toEqual(['private subnet of eu-west-1b']);
  });

  test('a /22 is cut into /25s, which 30 m5.large overrun and 3 do not', () => {
    const sized = (maxSize: number) => auditEksctl([config(managed({ maxSize }, { vpc: { cidr: '10.0.0.0/22' } }))]);
    // 10 nodes a zone and 2 for an upgrade hold 12 x 30 IPs, of 123.
    expect(sized(30).plan!.subnets[0]).toMatchObject({ usable: 123, worstCase: 360 });
    expect(errors(sized(30))).toContain('maximum-too-high');
    expect(errors(sized(3))).toEqual([]);
  });
});

test.each([
  [{}, 2, 2],
  [{ desiredCapacity: 5 }, 5, 5],
  [{ minSize: 3 }, 3, 3],
  [{ minSize: 1, desiredCapacity: 4 }, 1, 4],
  [{ desiredCapacity: 0 }, 0, 1],
  [{ minSize: 0, maxSize: 9 }, 0, 9],
  [{ minSize: 1, maxSize: '${MAX}' }, 1, undefined],
])('the sizes %j mean %s to %s nodes', (sizes, minNodes, maxNodes) => {
  const group = groupOf(sizes);
  expect([group.minNodes, group.maxNodes]).toEqual([minNodes, maxNodes]);
});

test.each([
  { maxPodsPerNode: 110 },
  { kubeletExtraConfig: { maxPods: 110 } },
  { amiFamily: 'Bottlerocket', bottlerocket: { settings: { kubernetes: { 'max-pods': 110 } } } },
  { overrideBootstrapCommand: "/etc/eks/bootstrap.sh prod --kubelet-extra-args '--max-pods=110'" },
])('max-pods 110 on an m5.large is an error when set by %j, unless the add-on has prefixes', (setting) => {
  const nodeGroups = [{ name: 'web', ...setting }];
  expect(errors(auditEksctl([config({ nodeGroups })]))).not.toEqual([]);
  const addons = [{ name: 'vpc-cni', configurationValues: 'env:\n  ENABLE_PREFIX_DELEGATION: "true"' }];
  expect(errors(auditEksctl([config({ nodeGroups, addons })]))).toEqual([]);
});

test('Spot, taints, a selector and EFA are read as eksctl builds them', () => {
  const distribution = { instanceTypes: ['t3.small', 't3.medium'], onDemandPercentageAboveBaseCapacity: 50 };
  const [mixed] = read({ nodeGroups: [{ instancesDistribution: distribution, taints: { a: 'b:NoSchedule' } }] }).groups;
  expect(mixed).toMatchObject({ kind: 'self-managed', capacityType: 'spot', instanceTypes: ['t3.small', 't3.medium'] });
  expect(mixed!.taints).toEqual([{ key: 'a', value: 'b', effect: 'NoSchedule' }]);

  const selected = auditEksctl([config(managed({ instanceSelector: { vCPUs: 2, memory: '4' } }))]);
  expect(selected.plan!.nodeGroups.web!.instanceTypes[0]).toMatchObject({ vcpus: 2, memoryMiB: 4096 });

  const efa = groupOf({ instanceType: 'p4d.24xlarge', efaEnabled: true });
  expect(efa).toMatchObject({ extraIps: 3, subnets: ['public subnet of eu-west-1a'] });
});

test('subnets named by id, range or zone alone are not checked until they are described', () => {
  const subnets = { private: { one: { id: 'subnet-1' }, two: { cidr: '10.0.1.0/24' }, 'eu-west-1c': {} } };
  const file = [config(managed({ privateNetworking: true, maxSize: 3 }, { vpc: { id: 'vpc-1', subnets } }))];
  expect(errors(auditEksctl(file))).toEqual(['not-checked']);
  const all = [...'abc'].map((zone, index) => described(`subnet-${index + 1}`, zone, `10.0.${index}.0/24`));
  const result = auditEksctl(file, { subnets: all });
  expect(errors(result)).toEqual([]);
  expect(result.spec!.nodeGroups.web!.subnets).toEqual(['subnet-1', 'subnet-2', 'subnet-3']);
});

test.each([
  { metadata: { name: 'prod', region: 'eu-west-1', tags: { 'karpenter.sh/discovery': 'prod' } } },
  { iam: { podIdentityAssociations: [{ namespace: 'kube-system', serviceAccountName: 'karpenter' }] } },
  { iamIdentityMappings: [{ arn: 'arn:aws:iam::111122223333:role/KarpenterNodeRole-prod' }] },
])("a cluster that is set up as Karpenter's guide does, by %j, is not checked without its pools", (sign) => {
  expect(errors(auditEksctl([config(managed({}, sign))]))).toEqual(['not-counted']);
});

describe('a file that names no subnets, beside --subnets', () => {
  const file = [config(managed({ privateNetworking: true, maxSize: 30 }))];
  const small = (tags: object) =>
    [...'abc'].map((zone, index) => ({
      ...described(`subnet-${index}`, zone, `10.0.${index}.0/24`),
      tags: { ...tags },
    }));

  test("is counted in the subnets that eksctl made for it, whatever the file's defaults", () => {
    expect(auditEksctl(file).verdict).toBe('fits');
    // 10 nodes a zone and 2 for an upgrade hold 360 IPs.
    const result = auditEksctl(file, { subnets: small({ 'alpha.eksctl.io/cluster-name': 'prod' }) });
    expect(result).toMatchObject({ verdict: 'does-not-fit', subnets: Array(3).fill({ worstCase: 360, usable: 251 }) });
  });

  test('is not checked where none of them is its own', () => {
    expect(errors(auditEksctl(file, { subnets: small({}) }))).toEqual(['not-checked']);
  });
});

test('the IPs in use in a described subnet are counted once', () => {
  const vpc = { subnets: { public: { 'eu-west-1a': { id: 'subnet-1' } } } };
  const subnets = [{ ...described('subnet-1', 'a', '10.0.0.0/24'), ipsInUse: 51 }];
  expect(auditEksctl([config(managed({}, { vpc }))], { subnets }).subnets).toMatchObject([{ usable: 200 }]);
});

test.each([
  [managed({ max_size: 500 }), 'managedNodeGroups[0] has max_size, which eksctl spells maxSize.'],
  [{ ...managed({}), nodegroups: [{ maxSize: 500 }] }, 'It has nodegroups, which eksctl spells nodeGroups.'],
  [{ ...managed({}), nodeGroups: { big: { maxSize: 500 } } }, 'nodeGroups must be a list.'],
  [managed({ privateNetworking: 'true' }), 'managedNodeGroups[0].privateNetworking must be true or false'],
  [managed({ instanceType: ['m5.24xlarge'] }), 'managedNodeGroups[0].instanceType must be text.'],
  [managed({ availabilityZones: 'eu-west-1a' }), 'managedNodeGroups[0].availabilityZones must be a list.'],
  [{ addons: [{ name: 'vpc-cni', configurationValues: { env: {} } }] }, 'addons[0].configurationValues must be text.'],
  [{ kind: 'Clusterconfig' }, 'kind must be ClusterConfig.'],
])('%j is refused, and not counted by the defaults', (more, message) => {
  expect(() => read(more)).toThrow(message);
});

test.each([
  { instanceTypes: ['c5.large', 'm5.4xlarge'] },
  { instanceType: 'g5.xlarge' },
  { instanceType: 'p4d.24xlarge', efaEnabled: true },
  { instanceSelector: { vCPUs: 2, memory: '4' } },
])('a healthy cluster with a group of %j passes --strict, and hears nothing that only a spec can act on', (group) => {
  const result = auditEksctl([config({ managedNodeGroups: [{ name: 'a', ...group }, { name: 'b' }] })]);
  expect(problems(result)).toEqual([]);
  expect(result.findings.map(({ code }) => code).join()).not.toMatch(/nat-idle|gpu-device|efa-several/);
});

test('of several clusters, one must be selected', () => {
  const file = [config(), config({ metadata: { name: 'dev' } })];
  expect(() => readEksctl(file)).toThrow('Pass --select with one of: prod, dev.');
  expect(() => readEksctl([config(), config()])).toThrow('several ClusterConfigs named prod');
  expect(readEksctl(file, { select: 'dev' }).name).toBe('dev');
});

describe('on one existing /24', () => {
  const vpc = { id: 'vpc-1', subnets: { public: { 'eu-west-1a': { id: 'subnet-1' } } } };
  const subnets = [described('subnet-1', 'a', '10.0.0.0/24')];
  const on = (group: object, more: object = {}, objects: object[] = []) =>
    auditEksctl([config(managed(group, { vpc, ...more }))], {
      subnets,
      manifests: objects.map((object) => ({ object, source: 'a.yaml' })),
    });

  test('two clusters of the file are summed, and one in a VPC of its own is not', () => {
    // 5 m5.large and 2 for an upgrade hold 210 IPs, of 251.
    const blue = config(managed({ maxSize: 5 }, { vpc }));
    const beside = (more: object) =>
      auditEksctl([blue, config(managed({ maxSize: 5 }, { metadata: { name: 'green' }, ...more }))], {
        subnets,
        select: 'prod',
      });
    expect(beside({ vpc })).toMatchObject({ verdict: 'does-not-fit', subnets: [{ worstCase: 420 }] });
    expect(beside({ vpc: { cidr: '10.0.0.0/16' } }).verdict).toBe('fits');
    expect(beside({ vpc, managedNodeGroups: [], karpenter: { version: '1.2.0' } }).verdict).toBe('not-checked');
  });

  test.each([
    [{}, 1, 'fits'],
    [{ desiredCapacity: 60 }, 1, 'does-not-fit'],
    [{}, 0, 'does-not-fit'],
  ])("the autoscaler's cap of 5, with %j and %d replicas: %s", (sizes, replicas, verdict) => {
    const containers = [{ image: 'cluster-autoscaler:v1', args: ['--max-nodes-total=5'] }];
    const autoscaler = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      spec: { replicas, template: { spec: { containers } } },
    };
    expect(on({ minSize: 1, maxSize: 60, ...sizes }, {}, [autoscaler]).verdict).toBe(verdict);
  });

  test('the fix lowers desiredCapacity too, and one above maxSize is refused as eksctl does', () => {
    expect(problems(on({ minSize: 1, desiredCapacity: 30, maxSize: 30 }))[0]!.fix).toContain(
      'desiredCapacity and maxSize to 6',
    );
    expect(() => on({ desiredCapacity: 60, maxSize: 3 })).toThrow('managedNodeGroups.web has a maxSize below');
  });

  test('prefixes for Windows alone are counted, whether the add-on or the ConfigMap asks for them', () => {
    const windows = { amiFamily: 'WindowsServer2022FullContainer', maxSize: 5 };
    const addons = [{ name: 'vpc-cni', configurationValues: 'enableWindowsPrefixDelegation: "true"' }];
    const data = { 'enable-windows-prefix-delegation': 'true' };
    const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'amazon-vpc-cni' }, data };
    const verdicts = [on(windows), on(windows, { addons }), on(windows, {}, [configMap])].map(({ verdict }) => verdict);
    expect(verdicts).toEqual(['fits', 'does-not-fit', 'does-not-fit']);
  });

  test("a selector's allow and deny narrow its types", () => {
    const instanceSelector = { vCPUs: 2, memory: '8GiB', allow: '^m5a?\\.', deny: '^m5a' };
    expect(on({ instanceSelector, maxSize: 5 }).subnets).toMatchObject([{ worstCase: 210 }]);
  });
});

test('in a VPC that eksctl cuts, the fix names vpc.cidr', () => {
  const result = auditEksctl([
    config(managed({ instanceType: 'm5.xlarge', maxSize: 10 }, { vpc: { cidr: '10.0.0.0/22' } })),
  ]);
  expect(problems(result)).toContainEqual(
    expect.objectContaining({ fix: expect.stringContaining('a larger vpc.cidr') }),
  );
});

test("the cluster's own tags make no private subnet public", () => {
  const metadata = { name: 'prod', region: 'eu-west-1', tags: { 'kubernetes.io/role/elb': '1' } };
  const result = auditEksctl([config(managed({ maxSize: 12 }, { metadata, vpc: { cidr: '10.0.0.0/22' } }))]);
  // 4 nodes a zone and 2 for an upgrade hold 6 x 30 IPs, of 123.
  expect(result).toMatchObject({
    verdict: 'does-not-fit',
    subnets: expect.arrayContaining([expect.objectContaining({ worstCase: 180 })]),
  });
});

test('nor do they where eksctl has made the subnets', () => {
  const subnets = ['Public', 'Private'].flatMap((topology, half) =>
    [...'abc'].map((zone, index) => ({
      ...described(`subnet-${half}${index}`, zone, `10.0.${3 * half + index}.0/24`),
      tags: {
        'alpha.eksctl.io/cluster-name': 'prod',
        'kubernetes.io/role/elb': '1',
        Name: `eksctl-prod-cluster/Subnet${topology}EUWEST1${zone.toUpperCase()}`,
      },
    })),
  );
  const result = auditEksctl([config(managed({ maxSize: 24 }))], { subnets });
  // 8 nodes in each public subnet and 2 for an upgrade hold 10 x 30 IPs, of 251.
  expect(result.verdict).toBe('does-not-fit');
  expect(result.subnets.flatMap(({ worstCase }) => worstCase ?? [])).toEqual([300, 300, 300]);
});
