import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TerraformVariable } from 'cdktf';
import { PodIdentityRole } from '../../../lib';
import { CLUSTER, newStack, synth } from '../../constructs/support';
import { runTool } from '../rig';

const SSM = 'arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore';
const cwd = mkdtempSync(join(tmpdir(), 'eks-headroom-policies-'));
afterAll(() => rmSync(cwd, { recursive: true }));

/** Runs Terraform on what a role keeps in the state, which needs no provider. */
function terraform(verb: string, policies: (token: string) => Record<string, string>) {
  const stack = newStack();
  const token = new TerraformVariable(stack, 'arn', { default: 'arn:aws:iam::111122223333:policy/own' }).stringValue;
  const account = { cluster: CLUSTER, namespace: 'shop', serviceAccount: 'orders' };
  new PodIdentityRole(stack, 'Orders', { ...account, policyArns: policies(token) });
  const { variable, resource } = synth(stack).json;
  const config = { variable, resource: { terraform_data: resource.terraform_data } };
  writeFileSync(join(cwd, 'main.tf.json'), JSON.stringify(config));
  return runTool('terraform', [verb, '-auto-approve', '-no-color'], { cwd });
}

test('a policy may be added, removed or exchanged, but not renamed, which would detach it', async () => {
  await terraform('apply', () => ({ ssm: SSM }));
  await terraform('apply', (own) => ({ ssm: SSM, own }));
  await expect(terraform('apply', (own) => ({ sessions: SSM, own }))).rejects.toThrow('sessions is attached as "ssm"');
  await expect(terraform('apply', (mine) => ({ ssm: SSM, mine }))).rejects.toThrow('mine is attached as "own"');
  await terraform('apply', () => ({ ssm: `${SSM}V2` }));
  await terraform('apply', (mine) => ({ sessions: SSM, mine }));
  await terraform('destroy', (own) => ({ ssm: SSM, own }));
}, 60_000);
