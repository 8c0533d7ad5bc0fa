import { randomUUID } from 'node:crypto';
import type { Manifest } from '../manifest';

const TOOLS = ['@types/jest', '@types/node', 'cdktf-cli', 'jest', 'ts-jest', 'tsx', 'typescript'];

const json = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** The starter project, by file name. Its versions are those that this package is tested with. */
export function starterFiles(manifest: Manifest, dependency: string): Record<string, string> {
  const { name, peerDependencies, peerDependenciesMeta, devDependencies } = manifest;
  const peers = Object.keys(peerDependencies).filter((peer) => !peerDependenciesMeta?.[peer]?.optional);
  const versions = (names: string[]): object => Object.fromEntries(names.map((each) => [each, devDependencies[each]]));
  return {
    'cluster.yaml': spec(name),
    'stack.ts': stack(name),
    'main.ts': MAIN,
    'stack.test.ts': TEST,
    'cdktf.json': json({
      language: 'typescript',
      app: 'npx --no-install tsx main.ts',
      projectId: randomUUID(),
      sendCrashReports: 'false',
    }),
    'package.json': json({
      name: 'eks-cluster',
      private: true,
      scripts: {
        plan: 'eks-headroom plan cluster.yaml',
        // Only cdktf's own command prints the constructs' warnings.
        synth: 'cdktf synth',
        // Where CI is set, Jest writes no snapshot, and so fails until one has been reviewed and committed.
        test: 'jest',
        diff: 'eks-headroom diff cluster.yaml',
        lock: 'eks-headroom lock cluster.yaml',
        'check-lock': 'eks-headroom lock cluster.yaml --check',
        deploy: 'cdktf deploy',
        // After a deploy that succeeded, so that the lock keeps nothing of an edit that was stopped and then undone.
        postdeploy: 'eks-headroom lock cluster.yaml',
        destroy: 'cdktf destroy',
        typecheck: 'tsc',
      },
      dependencies: { ...versions(peers), [name]: dependency },
      devDependencies: versions(TOOLS),
      jest: { preset: 'ts-jest' },
    }),
    'tsconfig.json': json({
      compilerOptions: {
        target: 'ES2022',
        module: 'node16',
        strict: true,
        isolatedModules: true,
        skipLibCheck: true,
        noEmit: true,
      },
      include: ['*.ts'],
    }),
    '.gitignore': 'node_modules/\ncdktf.out/\n.terraform/\n*.tfstate*\n',
  };
}

const spec = (name: string): string => `# yaml-language-server: $schema=node_modules/${name}/spec.schema.json
formatVersion: 1
name: demo
kubernetesVersion: '1.36'
# A third zone can be added at any time, at the end: a zone's position picks its CIDR blocks.
# To allow for more than three, set network.zoneSlots to 7 before the first deploy.
zones: [us-east-1a, us-east-1b]
nodeGroups:
  system:
    instanceTypes: [m7i.large]
    minNodes: 2
    maxNodes: 4
    expectedPods: 15
  workers:
    instanceTypes: [m7i.xlarge]
    maxNodes: 60
    # Pods with an IP of their own on a typical node.
    expectedPods: 20
`;

const stack = (name: string): string => `import { join } from 'node:path';
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformStack } from 'cdktf';
import { readSpec, SizedCluster } from '${name}';
import type { Construct } from 'constructs';

export class ClusterStack extends TerraformStack {
  readonly cluster: SizedCluster;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    // Before you share this project, keep the state where everyone finds it. Import S3Backend from 'cdktf', and:
    // new S3Backend(this, { bucket: 'my-state', key: 'eks.tfstate', region: 'us-east-1', dynamodbTable: 'my-locks' });

    this.cluster = new SizedCluster(this, 'Eks', {
      ...readSpec(join(__dirname, 'cluster.yaml')),
      // Linux AMIs and the CNI stay as first deployed, until you upgrade Kubernetes. For patches, set these to any
      // new text, such as the month. A newer AMI replaces the nodes, and a newer CNI restarts aws-node.
      // nodeDefaults: { keepImage: '2027-01' },
      // vpcCni: { keepVersion: '2027-01' },
    });
    new AwsProvider(this, 'aws', { region: this.cluster.plan.region });
  }
}
`;

const MAIN = `import { App } from 'cdktf';
import { ClusterStack } from './stack';

const app = new App();
new ClusterStack(app, 'cluster');
app.synth();
`;

const TEST = `import { Testing } from 'cdktf';
import { ClusterStack } from './stack';

// A cluster that does not fit its network throws here.
const stack = new ClusterStack(Testing.app(), 'cluster');

// A deployed subnet that changes here would be replaced, so Terraform's plan stops if it is in use.
test('the subnets stay where they are', () => {
  expect(stack.cluster.plan.subnets.map(({ key, cidr }) => \`\${key} \${cidr}\`)).toMatchSnapshot();
});

// After a change that you meant, run: npm test -- -u
test('the Terraform is as it was last reviewed', () => {
  expect(Testing.synth(stack)).toMatchSnapshot();
});
`;
