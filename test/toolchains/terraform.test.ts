import { SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { useRig, type RigApp } from '../deploy/rig';
import { TOOLS } from '../deploy/rig/tools';
import { guardSays } from '../deploy/support/guard';
import { NOTHING, ReadBack } from '../deploy/support/read-back';
import { TOOLCHAINS } from './global-setup';

describe.each([
  ['terraform', 'Terraform v1.7.5', 'registry.terraform.io'],
  ['tofu', 'OpenTofu v1.11.5', 'registry.opentofu.org'],
])('with %s', (program, version, registry) => {
  const rig = useRig();
  const aws = new ReadBack(rig, 'prod');
  let app: RigApp;

  const use = (workers: object) =>
    (app.env.CLUSTER = JSON.stringify({
      name: 'prod',
      kubernetesVersion: '1.36',
      zones: ['us-east-1a', 'us-east-1b'],
      nodeGroups: {
        system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 4 },
        workers: { instanceTypes: ['m5.large'], maxNodes: 20, ...workers },
      },
    }));

  test('a cluster deploys, and a second plan is empty', async () => {
    const folder = join(rig.directory, 'toolchain');
    mkdirSync(join(folder, 'plugins'), { recursive: true });
    symlinkSync(join(TOOLCHAINS, 'bin', program), join(folder, 'terraform'));
    cpSync(join(TOOLS, 'provider-launchers/registry.terraform.io'), join(folder, 'plugins', registry), {
      recursive: true,
    });
    const mirror = `provider_installation {\n filesystem_mirror {\n path = ${JSON.stringify(join(folder, 'plugins'))}\n }\n}\n`;
    writeFileSync(join(folder, 'mirror.tfrc'), mirror);
    const env = { PATH: folder + delimiter + rig.env.PATH, TF_CLI_CONFIG_FILE: join(folder, 'mirror.tfrc') };
    app = rig.app({ main: 'test/deploy/support/cluster-app.ts', env });
    use({});
    await app.deploy();
    expect((await app.terraform(['version'])).stdout).toContain(version);
    expect(await app.changes()).toEqual([]);
  });

  test('the guard stops a limit below the running size', async () => {
    const { AutoScalingGroupName } = (await aws.groups('workers'))[0]!;
    await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: 3 }));
    use({ maxNodes: 4 });
    expect((await guardSays(app)).names).toEqual(['shrink workers in us-east-1a to 2']);
  });

  test('a successor has the running size', async () => {
    use({ instanceTypes: ['m6i.large'] });
    await app.deploy();
    expect((await aws.groups('workers')).map(({ DesiredCapacity }) => DesiredCapacity)).toEqual([3, 0]);
  });

  test('destroy passes with an edit that the guard would stop', async () => {
    use({ maxNodes: 4 });
    await app.synth();
    await app.destroy();
    expect(await aws.leftovers()).toEqual(NOTHING);
  });
});
