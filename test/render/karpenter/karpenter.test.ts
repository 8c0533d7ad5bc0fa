import { HelmProvider } from '@cdktf/provider-helm/lib/provider';
import { parse as parseToml } from 'smol-toml';
import catalog from '../../../lib/catalog/instance-types.json';
import { planWithoutFixes } from '../../../lib/plan/plan-cluster';
import type { CniSpec, NodeGroupSpec, NodeOs } from '../../../lib/plan/spec/cluster-spec';
import { karpenterGroupProblems } from '../../../lib/constructs/karpenter/karpenter-group';
import { KarpenterController } from '../../../lib/constructs/karpenter/karpenter-controller';
import { forPart } from '../../../lib/constructs/wiring';
import type { ClusterPlan } from '../../../lib/plan/cluster-plan';
import { nodeClass } from '../../../lib/render/karpenter/node-class';
import { nodePool } from '../../../lib/render/karpenter/node-pool';
import {
  controllerPolicy,
  MAX_NODE_ROLES,
  KEY_STATEMENT_ROOM,
  launchPolicy,
  queuePolicy,
} from '../../../lib/render/iam/karpenter-policies';
import { classUserData } from '../../../lib/render/user-data';
import { userDataProblems } from '../../../lib/render/user-data/review';
import { throwIfAny } from '../../../lib/plan/validation/problems';
import { cluster, local, release } from '../../constructs/karpenter/support';
import { newStack, synth } from '../../constructs/nodes/support';
import { bootstrapOf, HOSTILE, mimeParts } from '../../support/user-data';

const TYPES: Record<string, any> = catalog.instanceTypes;

function controllerValues(plan: ClusterPlan) {
  const stack = newStack();
  new KarpenterController(stack, 'K', { ...forPart({ plan, cluster }), helmProvider: new HelmProvider(stack, 'helm') });
  const { json } = synth(stack);
  return local(json, release(json, 'karpenter').values[0]);
}

function render(group: Partial<NodeGroupSpec>, cni: CniSpec = {}) {
  const plan = planWithoutFixes({
    name: 'prod',
    kubernetesVersion: '1.36',
    zones: ['us-east-1a', 'us-east-1b'],
    cni,
    nodeGroups: { work: { kind: 'karpenter', instanceTypes: ['m5.large'], maxNodes: 100, ...group } },
  });
  const work = plan.nodeGroups.work!;
  const pools = work.placements.map((placement) => {
    const pool: any = nodePool(plan, work, placement);
    const requirements = pool.spec.template.spec.requirements.map(({ key, values }: any) => [
      key.split('/')[1],
      values,
    ]);
    return { pool, wants: Object.fromEntries(requirements), nodeClass: nodeClass(work, placement) as any, placement };
  });
  return { plan, work, pools, names: pools.map(({ pool }) => pool.metadata.name) };
}

const subnetKeys = (pool: any) =>
  Object.keys(pool.metadata.annotations).flatMap((key) => key.split('eks-headroom/subnet.').slice(1));

describe('every catalog type lands in a class whose max-pods its addresses can serve', () => {
  /** The CNI's ceiling, (interfaces - custom - trunk) x (addresses - 1) x prefix, and the pods that need no address. */
  function servable(name: string, { ipMode, customNetworking, podSecurityGroups, maxEni }: CniSpec, os: NodeOs) {
    const { addressesPerEni, hypervisor } = TYPES[name];
    const enis = Math.min(TYPES[name].enis, maxEni ?? Infinity);
    const xen = hypervisor === 'xen';
    if (ipMode === 'ipv6') return xen ? 0 : Infinity;
    const slots = (addressesPerEni - 1) * (ipMode === 'prefix' && !xen ? 16 : 1);
    if (os === 'windows') return slots;
    const trunk = podSecurityGroups && !xen && !/^t\d/.test(name);
    const addresses = (enis - (customNetworking ? 1 : 0) - (trunk ? 1 : 0)) * slots;
    return addresses > 0 ? addresses + 2 : 0;
  }

  const ipv4 = (['secondary-ip', 'prefix'] as const).flatMap((ipMode): [CniSpec, NodeOs][] => [
    [{ ipMode }, 'al2023'],
    [{ ipMode }, 'windows'],
    [{ ipMode, customNetworking: true }, 'bottlerocket'],
    [{ ipMode, podSecurityGroups: true }, 'bottlerocket'],
    [{ ipMode, customNetworking: true, podSecurityGroups: true }, 'al2023'],
  ]);

  test.each<[CniSpec, NodeOs]>([...ipv4, [{ ipMode: 'ipv6' }, 'bottlerocket']])('%j on %s', (cni, os) => {
    const names = Object.keys(TYPES).filter((name) => servable(name, cni, os) > 0);
    expect(names.length).toBeGreaterThan(1000);
    const { pools } = render({ instanceTypes: names, os, conntrack: false, maxNodes: 60 }, cni);
    const actual = pools.flatMap(({ wants, nodeClass: { spec } }) =>
      wants['instance-type'].map(
        (name: string) => `${name} ${spec.kubelet.maxPods} ${spec.kubelet.kubeReserved.memory}`,
      ),
    );
    const expected = names.map((name) => {
      const pods = Math.min(servable(name, cni, os), TYPES[name].vcpus > 30 ? 250 : 110);
      return `${name} ${pods} ${11 * pods + 255}Mi`;
    });
    expect([...new Set(actual)].sort()).toEqual(expected.sort());
    expect(pools.filter(({ nodeClass }) => 'connectionTracking' in nodeClass.spec)).toEqual([]);
  });

  test.each<[CniSpec, NodeOs]>([...ipv4, [{ maxEni: 2 }, 'al2023']])('with limits, %j on %s', (cni, os) => {
    const served = (name: string) => servable(name, cni, os);
    const names = Object.keys(TYPES).filter((name) => served(name) > 0);
    const group = { instanceTypes: names, os, conntrack: false, maxNodes: undefined, limits: { cpu: 60 } } as const;
    const { plan, pools } = render(group, { ...cni, warmIpTarget: 2 });
    const reserved = Number(controllerValues(plan).settings.reservedENIs);
    const wrong = pools.flatMap(({ wants, nodeClass, placement }) =>
      wants['instance-type'].filter((name: string) => {
        // `pods` in Karpenter's pkg/providers/instancetype/types.go.
        const { enis, addressesPerEni, vcpus } = TYPES[name];
        const byDefault = os === 'windows' ? 110 : (enis - reserved) * (addressesPerEni - 1) + 2;
        const { maxPods = byDefault, podsPerCore = Infinity } = nodeClass.spec.kubelet;
        const pods = Math.min(maxPods, os === 'bottlerocket' ? Infinity : podsPerCore * vcpus);
        return pods > served(name) || pods !== placement.mix!.maxPods[name];
      }),
    );
    expect(wrong).toEqual([]);
    expect(new Set(pools.flatMap(({ wants }) => wants['instance-type'])).size).toBe(names.length);
  });

  test('metal and Xen types are kept, with no prefixes on Xen', () => {
    const group = { instanceTypes: ['m4.large', 'm5.large', 'm5.metal'], conntrack: false } as const;
    expect(render(group, { ipMode: 'prefix' }).names.sort()).toEqual(['work-pods110', 'work-pods20', 'work-pods250']);
  });
});

describe('a pool', () => {
  test("has the group's types, zones, capacity type, labels, taints and timeouts", () => {
    const [{ pool, wants, nodeClass }] = render({
      instanceTypes: ['m5.large', 'c5.large'],
      zones: ['us-east-1b'],
      capacityType: 'spot',
      labels: { team: 'data' },
      taints: [{ key: 'batch', value: '', effect: 'NoSchedule' }],
      conntrack: { tcpEstablishedSeconds: 3600, udpStreamSeconds: 90, udpSeconds: 45 },
    }).pools as any;
    expect({ ...wants, 'instance-type': wants['instance-type'].toSorted() }).toEqual({
      'instance-type': ['c5.large', 'm5.large'],
      zone: ['us-east-1b'],
      'capacity-type': ['spot'],
      os: ['linux'],
    });
    expect(pool.spec.template.metadata).toEqual({ labels: { team: 'data', 'eks-headroom/group': 'work' } });
    expect(pool.spec.template.spec.taints).toStrictEqual([{ key: 'batch', effect: 'NoSchedule' }]);
    expect(pool.spec.template.spec.nodeClassRef.name).toBe(nodeClass.metadata.name);
    expect(subnetKeys(pool)).toEqual(['node-us-east-1b']);
    expect(nodeClass.spec.connectionTracking).toEqual({
      tcpEstablishedTimeout: 3600,
      udpStreamTimeout: 90,
      udpTimeout: 45,
    });
  });

  test.each([
    [1, '1'],
    [10, '1'],
    [11, '2'],
    [70, '7'],
  ])('of %i nodes is capped in pods too, and replaces %s at once, within the surge', (maxNodes, budget) => {
    const [{ pool, placement }] = render({ maxNodes }).pools as any;
    expect(pool.spec.limits).toEqual({ nodes: `${maxNodes}`, pods: `${maxNodes * 29}` });
    expect(pool.spec.disruption.budgets).toEqual([{ nodes: '10%' }, { nodes: budget }]);
    expect(placement.surgeNodes).toBeGreaterThanOrEqual(Number(budget));
    expect(pool.spec.template.spec.expireAfter).toBe('Never');
  });

  test('with limits has them as they were given, both capacity types, and no max-pods of its own', () => {
    const limits = { cpu: 400, memory: '1600Gi', pods: 5000 };
    const instanceTypes = ['m5.large', 'm5.4xlarge'];
    const { pools, names } = render({
      instanceTypes,
      maxNodes: undefined,
      limits,
      capacityType: ['on-demand', 'spot'],
    });
    const [{ pool, wants, nodeClass }] = pools as any;
    expect(names).toEqual(['work-main']);
    expect(pool.spec.limits).toEqual({ cpu: '400', memory: '1600Gi', pods: '5000' });
    // Three 4xlarge, of 234 pods each, hold a tenth of the pods.
    expect(pool.spec.disruption.budgets).toEqual([{ nodes: '10%' }, { nodes: '3' }]);
    expect(wants).toMatchObject({ 'instance-type': instanceTypes, 'capacity-type': ['spot', 'on-demand'] });
    expect(nodeClass.spec.kubelet).toEqual({});
  });

  test('keeps its name and template when a type is added or the workload is estimated anew', () => {
    const [before] = render({}).pools;
    const after = render({ instanceTypes: ['m5.xlarge', 'm5.large'], expectedPods: 3 });
    const same = after.pools.find(({ pool }) => pool.metadata.name === 'work-pods29')!;
    expect(after.names.sort()).toEqual(['work-pods29', 'work-pods58']);
    expect([same.pool.spec.template, same.nodeClass]).toEqual([before!.pool.spec.template, before!.nodeClass]);
  });

  test("that overflows has a twin in later subnets, and together they allow the group's maximum", () => {
    // 900 x 30 addresses in one zone are more than a /18.
    const { pools, names } = render({ maxNodes: 900 });
    expect(names).toEqual(['work-pods29', 'work-pods29-2']);
    expect(subnetKeys(pools[1]!.pool)).toEqual(['node-us-east-1a-2', 'node-us-east-1b-2']);
    expect(pools.reduce((sum, { pool }) => sum + Number(pool.spec.limits.nodes), 0)).toBe(900);
  });

  test('is tried before pools of larger nodes, and before its own overflow', () => {
    // Karpenter's OrderByWeight: the greater weight, then the name later in the alphabet.
    const tried = (...args: Parameters<typeof render>) =>
      render(...args)
        .pools.map(({ pool }) => ({ name: pool.metadata.name, weight: pool.spec.weight ?? 0 }))
        .sort((a, b) => b.weight - a.weight || (a.name > b.name ? -1 : 1))
        .map(({ name }) => name.replace('work-pods', ''));
    const instanceTypes = ['m5.24xlarge', 'm5.4xlarge', 'm5.xlarge', 'm5.large'];
    expect(tried({ instanceTypes, maxNodes: 8 })).toEqual(['29', '58', '110', '250']);
    expect(tried({ instanceTypes, maxNodes: 8 }, { ipMode: 'prefix' })).toEqual(['110', '250']);
    expect(tried({ maxNodes: 1200 })).toEqual(['29', '29-2', '29-3']);
    // The CRD refuses a weight of 0.
    expect(render({}).pools[0]!.pool.spec).not.toHaveProperty('weight');
  });

  test('has annotation keys that Kubernetes accepts', () => {
    const [{ pool }] = render({ podChurnPerMinute: 2 }, { customNetworking: true }).pools as any;
    expect(subnetKeys(pool)).toHaveLength(4);
    for (const key of Object.keys(pool.metadata.annotations))
      expect(key).toMatch(/^eks-headroom\/\w([\w.-]{0,61}\w)?$/);
  });

  test('refuses the labels that its CRD refuses', () => {
    const problems = (labels: Record<string, string>) => {
      const { plan, work } = render({ labels });
      return [...karpenterGroupProblems({ plan, group: work })];
    };
    const many = (length: number) => Object.fromEntries(Array.from({ length }, (_, index) => [`l${index}`, '']));
    expect(() => problems({ 'kubernetes.io/hostname': 'a', 'mykarpenter.sh/a': 'a', 'a/karpenter.sh': 'a' })).toThrow(
      '2 problems',
    );
    expect([problems(many(99)).length, problems(many(100)).length]).toEqual([0, 1]);
  });
});

describe('user data', () => {
  test('keeps each entry whole, under its own type', () => {
    const entries = [`#!/bin/bash\n${HOSTILE}`, '#cloud-config\npackages: [htop]'];
    expect(mimeParts(classUserData(bootstrapOf('al2023', entries))!)).toEqual([
      { type: 'text/x-shellscript', body: entries[0] },
      { type: 'text/cloud-config', body: entries[1] },
    ]);
    const toml = classUserData(
      bootstrapOf('bottlerocket', ['[settings]\nmotd = "a"', '[settings.kernel]\nlockdown = "none"']),
    );
    expect(parseToml(toml!)).toEqual({ settings: { motd: 'a', kernel: { lockdown: 'none' } } });
    const quoted = 'settings.kubernetes.image-gc-high-threshold-percent = "80"';
    expect(classUserData(bootstrapOf('bottlerocket', [quoted]))).toBe(quoted);
    expect(classUserData(bootstrapOf('windows', []))).toBeUndefined();
  });

  test.each<[NodeOs, string, string]>([
    ['al2023', '#!/bin/sh\necho é', 'outside ASCII'],
    ['al2023', '#!/bin/sh\n--//', 'MIME boundary'],
    ['al2023', 'apiVersion: node.eks.aws/v1alpha1\nspec: { kubelet: { flags: [--max-pods=300] } }', 'sets max-pods'],
    ['al2023', `#!/bin/sh\n${'#'.repeat(13000)}`, 'Shorten it'],
    ['bottlerocket', '#!/bin/sh\necho', 'not one TOML document'],
    ['bottlerocket', 'settings.kubernetes.max-pods = 300', 'sets max-pods'],
    ['bottlerocket', '[settings.kubernetes.node-taints]\na = ["b:NoSchedule"]', "Set the group's `taints`"],
    ['bottlerocket', 'settings.kubernetes.kube-reserved.cpu = "1"', 'sets kube-reserved'],
    ['bottlerocket', 'settings.kubernetes.image-gc-high-threshold-percent = 80', 'only as a string'],
    ['bottlerocket', 'settings.kubernetes.cluster-dns-ip = ["10.0.0.2"]', 'only as a string'],
    ['windows', '</powershell>', 'plain PowerShell'],
  ])('is refused on %s, case %#', (os, text, message) => {
    expect(() => throwIfAny(userDataProblems(bootstrapOf(os, [text], { kind: 'karpenter' })))).toThrow(message);
  });
});

describe('IAM', () => {
  const accountId = '123456789012';
  const policyIn = (partition: string, region: string, clusterName: string) =>
    controllerPolicy(
      { partition, region, accountId, clusterName },
      `arn:${partition}:sqs:${region}:${accountId}:${'q'.repeat(80)}`,
    );

  test.each([
    ['aws', 'ap-southeast-2'],
    ['aws-cn', 'cn-northwest-1'],
    ['aws-us-gov', 'us-gov-west-1'],
    ['aws-iso-b', 'us-isob-east-1'],
    ['aws-eusc', 'eusc-de-east-1'],
  ])("fits a role's 10,240 characters in %s, with the longest names and the most roles", (partition, region) => {
    const own = JSON.stringify(policyIn(partition, region, 'c'.repeat(100)));
    const roles = Array(MAX_NODE_ROLES).fill(`arn:${partition}:iam::${accountId}:role/${'r'.repeat(64)}`);
    const key = `arn:${partition}:kms:${region}:${accountId}:key/${'k'.repeat(36)}`;
    for (const keys of [0, 1, 20]) {
      const room = MAX_NODE_ROLES - (keys && keys + KEY_STATEMENT_ROOM);
      const launch = launchPolicy(region, roles.slice(0, room), Array(keys).fill(key));
      expect(own.length + JSON.stringify(launch).length).toBeLessThanOrEqual(10240);
    }
    expect(new Set(own.match(/arn:[^:]*/g))).toEqual(new Set([`arn:${partition}`]));
  });

  const statements: any[] = [...policyIn('aws', 'us-east-1', 'prod').Statement];

  test('allows what the controller calls, and no write to IAM', () => {
    const expected = {
      ec2: `CreateFleet CreateLaunchTemplate CreateTags DeleteLaunchTemplate RunInstances TerminateInstances
        DescribeCapacityReservations DescribeImages DescribeInstances DescribeInstanceStatus DescribeInstanceTypeOfferings
        DescribeInstanceTypes DescribeLaunchTemplates DescribePlacementGroups DescribeSecurityGroups
        DescribeSpotPriceHistory DescribeSubnets`,
      eks: 'DescribeCluster',
      iam: 'GetInstanceProfile ListInstanceProfiles',
      pricing: 'GetProducts',
      sqs: 'DeleteMessage GetQueueUrl ReceiveMessage',
      ssm: 'GetParameter',
    };
    const actions = Object.entries(expected).flatMap(([service, list]) =>
      list.split(/\s+/).map((name) => `${service}:${name}`),
    );
    expect(new Set(statements.flatMap(({ Action }) => Action))).toEqual(new Set(actions));
  });

  test("touches instances, templates and volumes only with this cluster's tag", () => {
    const touching = statements.filter(({ Resource }) => /:(instance|launch-template|volume)\//.test(Resource.join()));
    expect(touching).toHaveLength(5);
    for (const { Condition } of touching) {
      expect(JSON.stringify(Condition.StringEquals)).toMatch(/Tag\/kubernetes.io\/cluster\/prod":"owned"/);
    }
    const unscoped = statements.filter(({ Resource }) => Resource.includes('*')).flatMap(({ Action }) => Action);
    expect(unscoped.filter((action) => !/:(Describe|Get|List)/.test(action))).toEqual([]);
  });

  test('lets only our own rules write to the queue, and only over TLS', () => {
    expect(queuePolicy('queue', ['rule']).Statement).toMatchObject([
      { Effect: 'Allow', Action: ['sqs:SendMessage'], Condition: { ArnEquals: { 'aws:SourceArn': ['rule'] } } },
      { Effect: 'Deny', Principal: '*', Condition: { Bool: { 'aws:SecureTransport': 'false' } } },
    ]);
  });
});
