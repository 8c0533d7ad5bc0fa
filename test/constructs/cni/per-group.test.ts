import { mimeParts } from '../../support/user-data';
import { addon, build, SPEC } from '../support';

const OWN = { warmIpTarget: 3, minimumIpTarget: 12 };
const VARIABLES = ['WARM_IP_TARGET=3', 'MINIMUM_IP_TARGET=12'];
const nodeConfig = (env: unknown) =>
  JSON.stringify({
    apiVersion: 'node.eks.aws/v1alpha1',
    kind: 'NodeConfig',
    spec: { containerd: { baseRuntimeSpec: { process: { env } } } },
  });

describe.each(['managed', 'self-managed', 'karpenter'] as const)('a %s group', (kind) => {
  const clusterWith = (userData?: string[], own: object = OWN, perGroup = true) =>
    build({
      cni: { perGroup },
      nodeGroups: { ...SPEC.nodeGroups, web: { kind, instanceTypes: ['m5.large'], maxNodes: 4, ...own } },
      nodeOptions: { web: { userData } },
    });

  test('has its targets in its NodeConfig, and the add-on has none', () => {
    const { tf } = clusterWith();
    const documents = Object.entries<any>(tf.json.locals).flatMap(([name, value]): string[] => {
      if (/web.*UserData/.test(name)) return value;
      return /web_Settings/.test(name) ? Object.values<any>(value.pools).map((it) => it.nodeClass.spec.userData) : [];
    });
    expect(documents.length).toBeGreaterThan(0);
    for (const document of documents) {
      const [{ type, body }] = mimeParts(document) as [any];
      expect([type, JSON.parse(body).spec.containerd]).toEqual([
        'application/node.eks.aws',
        { baseRuntimeSpec: { process: { env: VARIABLES } } },
      ]);
    }
    expect(JSON.parse(tf.one('aws_eks_addon', addon('vpc-cni')).configuration_values).env).toEqual({
      WARM_ENI_TARGET: '1',
    });
  });

  test("refuses a user's process.env that would replace them, and says what to add", () => {
    expect(() => clusterWith([nodeConfig(['TZ=UTC'])])).toThrow(/Add WARM_IP_TARGET=3 and MINIMUM_IP_TARGET=12 to it/);
    expect(() => clusterWith([nodeConfig(['TZ=UTC', ...VARIABLES])])).not.toThrow();
  });

  test('refuses targets in user data that the plan does not know of, with or without the option', () => {
    expect(() => clusterWith([nodeConfig([...VARIABLES, 'WARM_IP_TARGET=9'])])).toThrow(/other than the plan's/);
    expect(() => clusterWith([nodeConfig(VARIABLES)], {}, false)).toThrow(/other than the plan's/);
    expect(() => clusterWith([nodeConfig(['TZ=UTC'])], {}, false)).not.toThrow();
  });
});
