// Small clusters whose right answers are arithmetic from the types' ENIs. Each is the first of a kind of fault.
import { auditEksctl, auditSnapshot, type AuditOptions } from '../../lib/audit';
import { findInstanceType } from '../../lib/catalog/lookup';
import { audit, Live, nodePool, problems, tfAddon, tfGroup, tfSubnet, withCode } from './fixtures';

const tags = { 'karpenter.sh/discovery': 'prod' };
const among = (key: string, ...values: string[]) => ({ key, operator: 'In', values });
const types = (...names: string[]) => among('node.kubernetes.io/instance-type', ...names);
const families = (...names: string[]) => among('karpenter.k8s.aws/instance-family', ...names);
const oneZone = (length: number) => ({
  'aws_subnet.private[0]': tfSubnet('a', `10.0.0.0/${length}`, { tags }),
  'aws_subnet.private[1]': undefined,
});
/** A Spot NodePool alone, so one batch of 10% comes on top of its limits. */
const pool = (limits: object, requirement: object, blocks: object = oneZone(20), nodeClass = {}) =>
  audit({ ...nodePool({ limits }, nodeClass, [requirement]), 'aws_eks_node_group.web': undefined, ...blocks });
const errorOf = (result) => problems(result).find(({ severity }) => severity === 'error')!;

const eksctl = (group: object, env?: object, options: AuditOptions = {}, key = 'managedNodeGroups') => {
  const addons = env && [{ name: 'vpc-cni', configurationValues: JSON.stringify({ env }) }];
  return auditEksctl(
    [{ metadata: { name: 'prod', region: 'us-east-2' }, addons, [key]: [{ name: 'web', ...group }] }],
    options,
  );
};

describe('a type that the catalog has no facts for', () => {
  // 110 m7g.large hold 3,300 IPs. As many m9g.large, with 3 ENIs of 20, hold 6,600.
  test.each([
    ['a family', families('m7g', 'm9g')],
    ['a name', types('m7g.large', 'm9g.large')],
    ['a generation', { key: 'karpenter.k8s.aws/instance-generation', operator: 'Gt', values: ['8'] }],
  ])('is not passed where %s brings it in and its bound decides', (_, requirement) => {
    expect(errorOf(pool({ cpu: 200 }, requirement))).toMatchObject({
      code: 'not-checked',
      message: expect.stringMatching(/no facts for.*[cm]9g/),
      fix: expect.stringContaining('catalog refresh'),
    });
    expect(problems(pool({ cpu: 20 }, requirement))).toEqual([]);
  });

  test('is counted in a node group too, where only a bound that cannot hold is an overrun', () => {
    const verdict = (max_size: number) =>
      audit({ 'aws_eks_node_group.web': tfGroup({ instance_types: ['m9g.large'], scaling_config: [{ max_size }] }) })
        .verdict;
    expect([10, 200, 2000].map(verdict)).toEqual(['fits', 'not-checked', 'does-not-fit']);
  });

  test('is never dropped from a list of families that nothing else knows', () => {
    expect(errorOf(pool({ cpu: 4 }, families('m7g', 'm99g'))).message).toContain('lacks m99g');
  });

  test('is counted exactly once EC2 has been asked', () => {
    const { snapshot } = new Live(20, { instanceTypes: ['m9g.large'], maxNodes: 60 });
    const instanceTypes = { 'm9g.large': { ...findInstanceType('m8g.large')!, addressesPerEni: 20 } };
    expect(auditSnapshot(snapshot).verdict).toBe('not-checked');
    expect(
      auditSnapshot({ ...snapshot, catalog: { formatVersion: 1, source: 'EC2', date: '2026-06-01', instanceTypes } }),
    ).toMatchObject({ verdict: 'fits', subnets: [{ worstCase: 62 * 60 }] });
  });
});

test("a NodePool's nodes may all launch into a zone's largest subnet, and fill up afterwards", () => {
  const subnets = { ...oneZone(20), 'aws_subnet.large': tfSubnet('a', '10.0.32.0/19', { tags }) };
  // 38 m5.4xlarge and a batch of 4 launch with 30 IPs each, and grow to 240.
  expect(errorOf(pool({ cpu: 608 }, types('m5.4xlarge'), subnets)).message).toContain(
    'aws_subnet.large needs 10,080 IPs and has 8,187',
  );
});

test('a mix of types can be heavier than either, within two limits', () => {
  const result = pool({ cpu: 100, memory: '400Gi' }, types('c5.large', 'r8i.large'), oneZone(21));
  // 19 x 60 + 31 x 30 is 2,070, and a batch of 5 comes on top.
  expect(result).toMatchObject({ verdict: 'does-not-fit', subnets: [{ worstCase: 2070 + 5 * 60, usable: 2043 }] });
});

test("a fixed budget may go to the pool's largest nodes", () => {
  const spec = { limits: { cpu: 64 }, disruption: { budgets: [{ nodes: '1' }] } };
  const result = audit({
    ...nodePool(spec, {}, [types('m5.large', 'm5.16xlarge')]),
    'aws_eks_node_group.web': undefined,
  });
  // 32 m5.large, while the one m5.16xlarge that they replace still holds its 15 ENIs of 50.
  expect(result.subnets[0]!.worstCase).toBe(32 * 30 + 750);
});

test('the spec of a NodePool keeps its fallback to On-Demand', () => {
  const emitted = (...bought: string[]) =>
    audit(nodePool({ limits: { cpu: 60 } }, {}, [types('m5.large'), among('karpenter.sh/capacity-type', ...bought)]))
      .spec!.nodeGroups.all!.capacityType;
  expect([emitted('spot'), emitted('spot', 'on-demand')]).toEqual(['spot', ['spot', 'on-demand']]);
});

test('limits.nodes does not stop a burst, unless the NodePool is static', () => {
  for (const limits of [{ nodes: 10 }, { nodes: 10, cpu: 1000 }]) {
    expect(errorOf(pool(limits, types('m5.large')))).toMatchObject({
      code: 'not-checked',
      fix: expect.stringContaining('limits.cpu'),
    });
  }
  expect(pool({ nodes: 10, cpu: 20 }, types('m5.large')).verdict).toBe('fits');
  expect(audit(nodePool({ limits: { nodes: 10 }, replicas: 5 })).verdict).toBe('fits');
});

test('a limit on pods is a limit', () => {
  // An m5.xlarge counts 58 pods.
  expect(pool({ pods: 600 }, types('m5.xlarge'))).toMatchObject({ verdict: 'fits', groups: [{ maxNodes: 10 }] });
});

describe('pod security groups', () => {
  const env = { ENABLE_PREFIX_DELEGATION: 'true', ENABLE_POD_ENI: 'true' };
  const sized = (maxSize: number, more = {}) => eksctl({ instanceType: 'm6i.large', maxSize, ...more }, env);

  test('add the 9 branch ENIs of an m6i.large', () => {
    // 5 nodes a zone, each with 7 prefixes, its own ENI, a trunk and the branches.
    expect(sized(9).verdict).toBe('fits');
    expect(sized(9).subnets[0]!.prefixBlocks).toEqual({ worstCase: 90, usable: 510 });
  });

  test('are no certain overrun, until their number is stated', () => {
    expect(errorOf(sized(120))).toMatchObject({
      code: 'not-checked',
      fix: expect.stringContaining('eks-headroom/security-group-pods'),
    });
    const stated = (pods: string) => sized(120, { tags: { 'eks-headroom/security-group-pods': pods } }).verdict;
    expect(['2', '9'].map(stated)).toEqual(['fits', 'does-not-fit']);
  });
});

test("eksctl's instanceSelector gets the max-pods of its smallest type, which the region may lack", () => {
  const selected = (maxSize: number) => eksctl({ maxSize, instanceSelector: { vCPUs: 4, memory: '16', gpus: 0 } });
  // d3en.xlarge has 4 ENIs of 3.
  expect(selected(4)).toMatchObject({ verdict: 'fits', groups: [{ maxPods: 10 }] });
  expect(withCode(selected(4), 'max-pods-cut')).toHaveLength(1);
  expect(errorOf(selected(300))).toMatchObject({ code: 'not-checked', fix: expect.stringContaining('instanceTypes') });
});

describe('a fix works', () => {
  test('where one node is too large for its subnet', () => {
    const gpus = (nodeClass = {}) => pool({ cpu: 192 }, types('g5.12xlarge'), oneZone(23), nodeClass);
    const { fix } = errorOf(gpus());
    expect(fix).not.toMatch(/limit/);
    const maxPods = Number(/kubelet.maxPods in its EC2NodeClass to (\d+)/.exec(fix)![1]);
    expect([maxPods, maxPods + 1].map((maxPods) => gpus({ kubelet: { maxPods } }).verdict)).toEqual([
      'fits',
      'does-not-fit',
    ]);
  });

  test('where one max-pods is set for types of every size', () => {
    const broad = (nodeClass = {}) => pool({ cpu: 32 }, families('m5', 'c5'), oneZone(18), nodeClass);
    expect(errorOf(broad({ kubelet: { maxPods: 110 } })).fix).toMatch(
      /^Remove kubelet.maxPods.*prefix delegation.*another CNI.*--manifests/,
    );
    expect(broad().verdict).toBe('fits');
    const prefixes = { ...oneZone(18), 'aws_eks_addon.cni': tfAddon({ ENABLE_PREFIX_DELEGATION: 'true' }) };
    expect(pool({ cpu: 32 }, families('m5', 'c5'), prefixes, { kubelet: { maxPods: 110 } }).verdict).toBe('fits');
  });

  test.each([
    [{ maxPodsPerNode: 110 }, 'maxPodsPerNode'],
    [{ kubeletExtraConfig: { maxPods: 110 } }, 'kubeletExtraConfig.maxPods'],
    [
      { amiFamily: 'Bottlerocket', bottlerocket: { settings: { kubernetes: { 'max-pods': 110 } } } },
      'bottlerocket.settings.kubernetes.max-pods',
    ],
    [{ ami: 'ami-1', overrideBootstrapCommand: 'bootstrap.sh --max-pods=110' }, 'max-pods in overrideBootstrapCommand'],
  ])('and names the field of %j', (group, field) => {
    expect(errorOf(eksctl(group, undefined, {}, 'nodeGroups')).fix).toContain(`Set ${field} to 29`);
  });

  test('and names no field that eksctl refuses beside an AMI of your own', () => {
    const { fix } = errorOf(
      eksctl({ ami: 'ami-1', overrideBootstrapCommand: 'bootstrap.sh' }, { ENABLE_POD_ENI: 'true' }),
    );
    expect(fix).toContain('Set max-pods in overrideBootstrapCommand to 20');
  });
});

test.each([
  [
    'cni-version',
    {
      'aws_eks_addon.cni': {
        values: { ...tfAddon({ ENABLE_PREFIX_DELEGATION: 'true' }).values, addon_version: 'v1.8.0' },
      },
    },
  ],
  [
    'prefix-targets-zero',
    { 'aws_eks_addon.cni': tfAddon({ ENABLE_PREFIX_DELEGATION: 'true', WARM_PREFIX_TARGET: '0' }) },
  ],
  ['no-pod-eni', { 'aws_eks_addon.cni': tfAddon({ ENABLE_POD_ENI: 'true', MAX_ENI: '1' }) }],
  [
    'service-cidr-overlap',
    {
      'aws_eks_cluster.main': {
        values: { name: 'prod', kubernetes_network_config: [{ service_ipv4_cidr: '10.0.0.0/16' }] },
      },
    },
  ],
])('%s makes a cluster unsafe, whether or not a spec can describe it', (code, blocks) => {
  const strange = { 'aws_subnet.private[1]': tfSubnet('', '10.0.16.0/20') };
  for (const result of [audit(blocks), audit({ ...blocks, ...strange })]) {
    expect([result.verdict, withCode(result, code).length > 0]).toEqual(['unsafe', true]);
  }
  expect(audit(strange)).toMatchObject({ verdict: 'fits', spec: undefined });
});
