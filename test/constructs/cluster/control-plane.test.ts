import { Lazy } from 'cdktf';
import { ControlPlane, type ControlPlaneOptions } from '../../../lib';
import { planCluster, type ClusterSpec } from '../../../lib/plan';
import { build, addon, newStack, SPEC, synth } from '../support';

const subnets = SPEC.zones.map((zone, index) => ({ zone, id: `subnet-${index}`, cidr: `10.${index}.0.0/20` }));
const ROLE = 'arn:aws:iam::111122223333:role/platform';
const ranges = (count: number) => Array.from({ length: count }, (_, index) => `1.2.${index}.0/24`);

function controlPlane(options: ControlPlaneOptions = {}, spec: Partial<ClusterSpec> = {}) {
  const stack = newStack();
  new ControlPlane(stack, 'Eks', { plan: planCluster({ ...SPEC, network: { subnets }, ...spec }), ...options });
  return synth(stack);
}

describe('ControlPlane', () => {
  test('starts with no CNI, with access entries, and after its policy, log group and zone checks', () => {
    const tf = controlPlane();
    const cluster = tf.one('aws_eks_cluster');
    expect(cluster).toMatchObject({
      bootstrap_self_managed_addons: false,
      access_config: { authentication_mode: 'API', bootstrap_cluster_creator_admin_permissions: false },
      vpc_config: { subnet_ids: ['subnet-0', 'subnet-1'], endpoint_private_access: true },
    });
    const first = ['aws_iam_role_policy_attachment', 'aws_cloudwatch_log_group', 'data.aws_availability_zone'];
    expect(cluster.depends_on).toEqual(expect.arrayContaining(first.flatMap((type) => tf.addresses(type))));
    expect(tf.all('data.aws_availability_zone').map(({ name }) => name)).toEqual(SPEC.zones);
    expect(tf.one('aws_cloudwatch_log_group').name).toBe('/aws/eks/prod/cluster');
    expect(
      tf
        .all('aws_eks_addon')
        .map((each) => each.addon_name)
        .sort(),
    ).toEqual(['eks-pod-identity-agent', 'kube-proxy']);
  });

  test('prefers subnets set apart for it', () => {
    const own = SPEC.zones.map((zone, index) => ({ zone, id: `own-${index}`, role: 'control-plane' as const }));
    const tf = controlPlane({}, { network: { subnets: [...subnets, ...own] } });
    expect(tf.one('aws_eks_cluster').vpc_config.subnet_ids).toEqual(['own-0', 'own-1']);
  });

  test("makes administrators of the creator's role, for good, and of those listed", () => {
    const tf = controlPlane({ admins: { platform: ROLE } });
    const creator = tf.one('aws_eks_access_entry', (each) => each.principal_arn.endsWith('.issuer_arn}'));
    expect(creator.lifecycle.ignore_changes).toEqual(['principal_arn']);
    const grants = tf.all('aws_eks_access_policy_association');
    expect(grants.map((each) => tf.target(each.principal_arn).principal_arn).sort()).toEqual([
      creator.principal_arn,
      ROLE,
    ]);
    for (const grant of grants) {
      expect(grant.policy_arn).toMatch(
        /^arn:\$\{.+\.partition\}:eks::aws:cluster-access-policy\/AmazonEKSClusterAdminPolicy$/,
      );
    }
  });

  test('takes a key and pins', () => {
    const kmsKeyArn = 'arn:aws:kms:us-east-1:111122223333:key/k';
    const tf = controlPlane({ kmsKeyArn, addons: { 'kube-proxy': { version: 'v1.36.0-eksbuild.2' } } });
    expect(tf.one('aws_eks_cluster').encryption_config).toEqual({
      resources: ['secrets'],
      provider: { key_arn: kmsKeyArn },
    });
    expect(JSON.parse(tf.one('aws_iam_role_policy').policy).Statement).toMatchObject([{ Resource: kmsKeyArn }]);
    expect(tf.one('aws_eks_addon', addon('kube-proxy')).addon_version).toBe('v1.36.0-eksbuild.2');
  });

  test('lets the resource controller work only where pods need it', () => {
    const policies = (spec = {}) =>
      controlPlane({}, spec)
        .all('aws_iam_role_policy_attachment')
        .map((each) => each.policy_arn.split('/')[1]);
    expect(policies()).toEqual(['AmazonEKSClusterPolicy']);
    expect(policies({ cni: { podSecurityGroups: true } })).toContain('AmazonEKSVPCResourceController');
  });

  test.each([
    [{ creatorIsAdmin: false }, 'nobody could use this cluster'],
    [{ admins: [ROLE] }, 'admins: A list is not allowed'],
    [{ admins: { a: ROLE, b: ROLE } }, 'listed under another name'],
    [{ admins: { me: 'arn:aws:sts::111122223333:assumed-role/a/b' } }, 'not that of a session'],
    [{ publicAccessCidrs: [] }, 'to mean anyone'],
    [{ publicAccess: false, publicAccessCidrs: ['1.2.3.0/24'] }, 'has no effect'],
    [{ publicAccess: false }, 'only nodes could reach the API'],
    [{ publicAccessCidrs: ['10.1.0.128/27'] }, 'move it to `privateAccessCidrs`'],
    [{ publicAccessCidrs: ['203.0.113.0/24'] }, 'not on the internet'],
    [{ publicAccessCidrs: ['1.2.3.4'] }, '/32 for one IP'],
    [{ publicAccessCidrs: ['1.2.3.4/24'] }, 'by its first IP'],
    [{ publicAccessCidrs: ['2600:1f18::/32'] }, 'Give an IPv4 CIDR block'],
    [{ publicAccessCidrs: '1.2.3.4/32' }, 'Give a list'],
    [{ publicAccessCidrs: ranges(41) }, 'It has 41 entries. EKS takes 40'],
    [{ privateAccessCidrs: ['office'] }, 'privateAccessCidrs[0]: "office"'],
    [{ publicAcess: false }, 'publicAcess: Unknown field. Did you mean "publicAccess"?'],
    [{ addons: { coreDns: {} } }, /addons\.coreDns: .* mean "coredns"/],
    [{ logTypes: ['apiserver'] }, 'logTypes[0]: "apiserver"'],
  ])('refuses %j', (options, message) => expect(() => controlPlane(options as any)).toThrow(message));

  test.each([
    [ranges(40), {}],
    [['0.0.0.0/0', '172.32.0.0/16'], {}],
    [['2600:1f18::/32', Lazy.stringValue({ produce: () => '1.2.3.4/32' })], { cni: { ipMode: 'ipv6' } }],
  ])('takes public ranges %#', (publicAccessCidrs, spec) => {
    const tf = controlPlane({ publicAccessCidrs }, spec as any);
    expect(tf.one('aws_eks_cluster').vpc_config.public_access_cidrs).toHaveLength(publicAccessCidrs.length);
  });

  test('opens no range when the caller lists none, as for a bastion in a security group', () => {
    expect(controlPlane({ publicAccess: false, privateAccessCidrs: [] }).all('aws_security_group_rule')).toEqual([]);
  });

  test("ignores a caller's own props", () => {
    expect(controlPlane({ team: 'a', publicUrl: 'b' } as any).all('aws_eks_cluster')).toHaveLength(1);
  });

  test('says how to give it the subnets of a new VPC', () => {
    expect(() => controlPlane({}, { network: undefined })).toThrow('pass the `subnetIds` of a SizedVpc');
  });
});

test.each(['secondary-ip', 'ipv6'] as const)(
  'an override of the public CIDR blocks lets nobody else in (%s)',
  (ipMode) => {
    const { cluster, stack } = build({ cni: { ipMode } });
    cluster.controlPlane.cluster.addOverride('vpc_config.public_access_cidrs', ['1.2.3.0/24']);
    expect(synth(stack).one('aws_eks_cluster').vpc_config.public_access_cidrs).toEqual(['1.2.3.0/24']);
  },
);
