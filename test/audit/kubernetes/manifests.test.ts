// Manifests as people keep them. A full m5.xlarge holds 60 IPs and serves 58 pods.
import { auditTerraform } from '../../../lib/audit';
import {
  audit,
  nodePool,
  problems,
  smallSubnets,
  tfAddon,
  tfCluster,
  tfGroup,
  tfSubnet,
  type Block,
} from '../fixtures';

const beside = (objects: object[], blocks: Record<string, Block | undefined> = {}) =>
  auditTerraform(tfCluster(blocks), { manifests: objects.map((object) => ({ object, source: 'a.yaml' })) });
const SMALL_POOL = { limits: { cpu: 40 } };
const M5_XLARGE = { key: 'node.kubernetes.io/instance-type', operator: 'In', values: ['m5.xlarge'] };
const pool = (name: string, spec: object, template: object = {}, apiVersion = 'karpenter.sh/v1') => ({
  ...{ apiVersion, kind: 'NodePool', metadata: { name } },
  spec: { template: { spec: { nodeClassRef: { name: 'all' }, requirements: [M5_XLARGE], ...template } }, ...spec },
});
const besideSmallPool = (object: object) => beside([object], nodePool(SMALL_POOL));

describe("Karpenter's objects", () => {
  test('a v1beta1 NodePool sets max-pods itself', () => {
    const old = pool('old', SMALL_POOL, { kubelet: { maxPods: 110 } }, 'karpenter.sh/v1beta1');
    expect(problems(besideSmallPool(old))).toMatchObject([{ code: 'node-max-pods' }]);
  });

  test.each([
    [
      'a Provisioner',
      { apiVersion: 'karpenter.sh/v1alpha5', kind: 'Provisioner', metadata: { name: 'old' } },
      'v1alpha5',
    ],
    ["Auto Mode's pool", pool('auto', SMALL_POOL, { nodeClassRef: { kind: 'NodeClass', name: 'all' } }), 'Auto Mode'],
    ['a variable as a limit', pool('more', { limits: { cpu: '${CPUS}', memory: '9Ti' } }), 'limits.cpu is "${CPUS}"'],
  ])('%s is not checked, and says why', (_, object, reason) => {
    const result = besideSmallPool(object);
    expect(result.verdict).toBe('not-checked');
    expect(problems(result)).toMatchObject([{ message: expect.stringContaining(reason) }]);
  });

  test("another project's NodePool is passed over", () => {
    const foreign = { apiVersion: 'container.gcp.upbound.io/v1beta1', kind: 'NodePool', metadata: { name: 'gke' } };
    expect(beside([foreign]).verdict).toBe('fits');
  });

  test('max-pods in userData stands on a custom AMI, and may elsewhere', () => {
    const userData = "/etc/eks/bootstrap.sh prod --kubelet-extra-args '--max-pods=110'";
    const verdicts = ['Custom', 'AL2023'].map(
      (amiFamily) => audit(nodePool(SMALL_POOL, { amiFamily, userData })).verdict,
    );
    expect(verdicts).toEqual(['unsafe', 'not-checked']);
  });

  test('a variable as max-pods is open', () => {
    const verdict = (maxPods: unknown) => audit(nodePool({ limits: { cpu: 400 } }, { kubelet: { maxPods } })).verdict;
    expect([verdict(58), verdict('${MAX_PODS}')]).toEqual(['does-not-fit', 'not-checked']);
  });

  test("a pool that is held to a zone's id launches in no other", () => {
    const tags = { 'karpenter.sh/discovery': 'prod' };
    const result = audit({
      ...nodePool(SMALL_POOL, {}, [
        M5_XLARGE,
        { key: 'topology.k8s.aws/zone-id', operator: 'In', values: ['use1-az1'] },
      ]),
      'aws_subnet.private[0]': tfSubnet('a', '10.0.0.0/20', { tags, availability_zone_id: 'use1-az1' }),
      'aws_subnet.private[1]': tfSubnet('b', '10.0.16.0/24', { tags, availability_zone_id: 'use1-az2' }),
    });
    expect(result.verdict).toBe('fits');
  });

  test('two pools of one name in a Terraform file both count, and a manifest replaces them', () => {
    // 40 nodes and 4 on their way out hold 2,640 IPs.
    const manifest = pool('all', { limits: { cpu: 160 } });
    const blocks = { ...nodePool({ limits: { cpu: 160 } }), 'kubernetes_manifest.green': { values: { manifest } } };
    expect(audit(blocks)).toMatchObject({ verdict: 'does-not-fit', subnets: Array(2).fill({ worstCase: 5490 }) });
    expect(beside([{ ...manifest, metadata: { name: 'all', namespace: 'karpenter' } }], blocks).verdict).toBe('fits');
  });

  test('its Argo CD Application, or its tag in --subnets, shows that it runs', () => {
    const application = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata: { name: 'karpenter' } };
    expect(beside([application]).verdict).toBe('not-checked');
    const verdict = (cluster: string) => {
      const subnet = { ref: 'subnet-0a', id: 'subnet-0a', zone: 'us-east-1a', cidr: '10.9.0.0/20' };
      const subnets = [{ ...subnet, tags: { 'karpenter.sh/discovery': cluster }, prefixReservations: [] }];
      return auditTerraform(tfCluster({ 'aws_eks_node_group.web': tfGroup({ subnet_ids: ['subnet-0a'] }) }), {
        subnets,
      }).verdict;
    };
    expect([verdict('prod'), verdict('another')]).toEqual(['not-checked', 'fits']);
  });
});

describe('aws-node, on /24s that prefixes would overrun', () => {
  const awsNode = (container: object) => ({
    ...{ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'aws-node' } },
    spec: { template: { spec: { containers: [{ name: 'aws-node', ...container }] } } },
  });
  const image = 'amazon-k8s-cni:v1.22.1';
  const name = 'ENABLE_PREFIX_DELEGATION';

  test.each([
    { env: [{ name, valueFrom: { configMapKeyRef: { name: 'cni', key: 'prefixes' } } }] },
    { env: [{ name, value: '${PREFIXES}' }] },
    { envFrom: [{ configMapRef: { name: 'cni' } }] },
  ])('is not checked where %j hides the switch', (container) => {
    expect(beside([awsNode({ image, ...container })], smallSubnets).verdict).toBe('not-checked');
  });

  test("a patch adds to the add-on's settings, and the whole DaemonSet replaces them", () => {
    const blocks = { ...smallSubnets, 'aws_eks_addon.cni': tfAddon({ [name]: 'true' }) };
    const env = [{ name: 'AWS_VPC_K8S_CNI_LOGLEVEL', value: 'INFO' }];
    const verdicts = [{ env }, { env, image }].map((container) => beside([awsNode(container)], blocks).verdict);
    expect(verdicts).toEqual(['does-not-fit', 'fits']);
  });

  test('a patch keeps what the DaemonSet and other patches set, in any order', () => {
    const prefixes = [{ name, value: 'true' }];
    const patch = awsNode({ env: [{ name: 'WARM_PREFIX_TARGET', value: '1' }] });
    for (const other of [awsNode({ env: prefixes, image }), awsNode({ env: prefixes })]) {
      expect(beside([other, patch], smallSubnets).verdict).toBe('does-not-fit');
      expect(beside([patch, other], smallSubnets).verdict).toBe('does-not-fit');
    }
  });
});

test('two ENIConfigs of one name leave open which holds the pods', () => {
  const eniConfig = (subnet: string) => ({
    values: { manifest: { apiVersion: 'v1', kind: 'ENIConfig', metadata: { name: 'us-east-1a' }, spec: { subnet } } },
  });
  const result = audit({
    'aws_eks_addon.cni': tfAddon({ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' }),
    'aws_eks_node_group.web': tfGroup({}, { subnet_ids: ['aws_subnet.private[0].id'] }),
    'aws_subnet.small': tfSubnet('a', '100.64.0.0/26', { id: 'subnet-0a' }),
    'aws_subnet.large': tfSubnet('a', '100.65.0.0/16', { id: 'subnet-0b' }),
    'kubernetes_manifest.blue': eniConfig('subnet-0a'),
    'kubernetes_manifest.green': eniConfig('subnet-0b'),
  });
  expect(result.verdict).toBe('not-checked');
});

describe('what would pass unread', () => {
  const release = (chart: string, values: object = {}) => ({
    ...{ apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata: { name: 'a' } },
    spec: { chart: { spec: { chart } }, values },
  });
  const kustomization = (more: object) => ({
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    ...more,
  });

  test.each([
    [release('aws-vpc-cni'), 'not-checked'],
    [release('raw', { resources: [pool('batch', SMALL_POOL)] }), 'not-checked'],
    [release('podinfo', { nodeSelector: { 'karpenter.sh/nodepool': 'web' } }), 'fits'],
    [kustomization({ resources: ['pools.yaml'] }), 'not-checked'],
    [kustomization({ resources: ['a.yaml'], patches: [{ path: 'more.yaml' }] }), 'not-checked'],
    [kustomization({ resources: ['./a.yaml'] }), 'fits'],
  ])('%j: %s', (object, verdict) => {
    expect(beside([object]).verdict).toBe(verdict);
  });

  test('a NodePool that a later file replaces is warned of, unless it is the same', () => {
    const twice = (first: object) =>
      problems(beside([pool('more', first), pool('more', SMALL_POOL)], nodePool(SMALL_POOL)));
    expect(twice({ limits: { cpu: 5000 } })).toMatchObject([{ code: 'assumed', path: 'NodePool more in a.yaml' }]);
    expect(twice(SMALL_POOL)).toEqual([]);
  });

  test("an ENIConfig with another zone's subnet is an error", () => {
    const verdict = (...zones: string[]) => {
      const configs = zones.map((zone, index) => ({
        ...{ apiVersion: 'v1', kind: 'ENIConfig', metadata: { name: `us-east-1${zone}` } },
        spec: { subnet: `subnet-${index}` },
      }));
      const subnets = [...'ab'].map((zone, index) => ({
        ...{
          ref: `subnet-${index}`,
          id: `subnet-${index}`,
          zone: `us-east-1${zone}`,
          cidr: `100.64.${index * 64}.0/18`,
        },
        ...{ tags: {}, prefixReservations: [] },
      }));
      const plan = tfCluster({ 'aws_eks_addon.cni': tfAddon({ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' }) });
      return auditTerraform(plan, { subnets, manifests: configs.map((object) => ({ object, source: 'a.yaml' })) })
        .verdict;
    };
    expect([verdict('a', 'b'), verdict('b', 'a')]).toEqual(['fits', 'unsafe']);
  });
});

describe('a NodePool', () => {
  test("finds no room in another VPC's subnets", () => {
    const subnet = (id: string, vpc: string, cidr: string) => ({
      ...{ ref: id, id, vpc, zone: 'us-east-1a', cidr },
      ...{ tags: { role: 'nodes' }, prefixReservations: [] },
    });
    const subnets = [subnet('subnet-1', 'vpc-1', '10.9.0.0/24'), subnet('subnet-2', 'vpc-2', '10.8.0.0/16')];
    const blocks = nodePool(SMALL_POOL, { subnetSelectorTerms: [{ tags: { role: 'node?' } }] });
    const plan = tfCluster({ ...blocks, 'aws_eks_node_group.web': tfGroup({ subnet_ids: ['subnet-1'] }) });
    const used = auditTerraform(plan, { subnets }).subnets.map(({ name }) => name);
    expect(used).toEqual(['subnet-1']);
  });

  test('may use the beta label for its types, and any quantity for a limit', () => {
    const worstCase = (spec: object, key = M5_XLARGE.key) => audit(nodePool(spec, {}, [{ ...M5_XLARGE, key }])).subnets;
    expect(worstCase(SMALL_POOL, 'beta.kubernetes.io/instance-type')).toEqual(worstCase(SMALL_POOL));
    expect(worstCase({ limits: { cpu: 40, memory: '1Ei' } })).toEqual(worstCase(SMALL_POOL));
  });

  test('with a huge limit has one finding', () => {
    expect(problems(audit(nodePool({ limits: { cpu: '1e9' } })))).toMatchObject([{ code: 'maximum-too-high' }]);
  });
});

test('a class without a name does not stand in for the one that a pool names', () => {
  const blocks: any = nodePool(SMALL_POOL);
  blocks['kubernetes_manifest.class'].values.manifest.metadata = {};
  expect(problems(audit(blocks))).toMatchObject([
    { code: 'not-checked', message: expect.stringContaining('"all" is not in the input') },
  ]);
});

test('nor is it the class of a pool that names none', () => {
  const blocks: any = nodePool(SMALL_POOL);
  blocks['kubernetes_manifest.class'].values.manifest.metadata = {};
  delete blocks['kubernetes_manifest.pool'].values.manifest.spec.template.spec.nodeClassRef;
  expect(problems(audit(blocks))).toMatchObject([
    { code: 'not-checked', message: expect.stringContaining('It names no EC2NodeClass') },
  ]);
});
