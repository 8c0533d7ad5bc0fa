import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { all, local, release, classSpec, outliving } from './support';

describe('the example', () => {
  const outdir = mkdtempSync(join(tmpdir(), 'karpenter-example-'));
  const directory = join(outdir, 'stacks/elastic');
  let json: any;

  beforeAll(() => {
    const env = jest.replaceProperty(process, 'env', {
      ...process.env,
      CDKTF_OUTDIR: outdir,
      KARPENTER_CHARTS: undefined,
    });
    jest.requireActual('../../../examples/karpenter/main');
    env.restore();
    const text = readFileSync(join(directory, 'cdk.tf.json'), 'utf8');
    json = JSON.parse(text, (key, value) => (key === '//' || key === 'backend' ? undefined : value));
  });
  afterAll(() => rmSync(outdir, { recursive: true }));

  test('installs the CRDs, the controller and one release for each Karpenter group', () => {
    expect(
      all(json, 'helm_release')
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['eks-headroom-batch', 'eks-headroom-services', 'karpenter', 'karpenter-crd-eks-headroom']);
    expect(release(json, 'karpenter')).toMatchObject({
      repository: 'oci://public.ecr.aws/karpenter',
      version: '1.14.1',
      namespace: 'kube-system',
    });
    expect(all(json, 'aws_eks_pod_identity_association')).toContainEqual(
      expect.objectContaining({ namespace: 'kube-system', service_account: 'karpenter' }),
    );
  });

  test('gives each group its own role, access entry and instance profile', () => {
    const profiles = ['batch', 'services'].map((group) => classSpec(json, group).instanceProfile.split('.')[1]);
    const roles = profiles.map((id) => json.resource.aws_iam_instance_profile[id].role.replace('.name}', '.arn}'));
    const entries = all(json, 'aws_eks_access_entry').filter(({ type }) => type === 'EC2_LINUX');
    expect(entries.map((each) => each.principal_arn).sort()).toEqual([...new Set(roles)].sort());
    expect(entries).toHaveLength(2);
  });

  test('has its chart inside the stack, by a relative path', () => {
    const { chart } = release(json, 'eks-headroom-batch');
    expect(chart).toMatch(/^\.\/assets\//);
    expect(existsSync(join(directory, chart, 'Chart.yaml'))).toBe(true);
    expect(JSON.stringify(json)).not.toContain(process.cwd());
  });

  test('keeps the plan in values that hold no reference', () => {
    const { pools } = local(json, release(json, 'eks-headroom-services').values[0]);
    expect(JSON.stringify(pools)).not.toContain('${');
    expect(Object.keys(pools)).toEqual(['services-main']);
  });

  test('removes the pools, and waits for them, while all that their nodes need exists', () => {
    const pools = release(json, 'eks-headroom-batch');
    expect(pools.wait).toBe(true);
    expect([...outliving(json, pools)]).toEqual(
      expect.arrayContaining([
        ...[
          'karpenter',
          'karpenter-crd-eks-headroom',
          'coredns',
          'vpc-cni',
          'eks-pod-identity-agent',
          'aws_eks_node_group',
        ],
        ...['aws_eks_pod_identity_association', 'aws_iam_role_policy', 'aws_iam_role_policy_attachment'],
        ...['aws_iam_instance_profile', 'aws_eks_access_entry', 'aws_sqs_queue'],
        ...['aws_subnet', 'aws_nat_gateway', 'aws_route', 'aws_route_table_association'],
      ]),
    );
  });

  test("starts the controller after CoreDNS, whose address tells it the cluster's IP family", () => {
    expect(outliving(json, release(json, 'karpenter'))).toContain('coredns');
  });

  test('gives Cluster Autoscaler the static group alone', () => {
    expect(all(json, 'kubernetes_deployment_v1')).toHaveLength(1);
    expect(all(json, 'aws_eks_node_group').map((group) => group.node_group_name_prefix)).toEqual(
      Array(3).fill(expect.stringContaining('-system-')),
    );
    expect(JSON.stringify([json.locals, all(json, 'helm_release')])).not.toContain('k8s.io/cluster-autoscaler');
  });
});
