import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs an example as it stands, and returns what it printed and its Terraform as written. */
export function runExample(name: string) {
  const outdir = mkdtempSync(join(tmpdir(), 'eks-headroom-example-'));
  const log = jest.spyOn(console, 'log').mockImplementation(() => {});
  const env = jest.replaceProperty(process, 'env', { ...process.env, CDKTF_OUTDIR: outdir });
  // Only the example itself is loaded anew.
  for (const id of ['cdktf', '@cdktf/provider-aws/lib/provider', 'cdktf-eks-headroom', 'cdktf-eks-headroom/plan']) {
    const loaded = jest.requireActual(id);
    jest.doMock(id, () => loaded);
  }
  try {
    jest.isolateModules(() => jest.requireActual(`../../examples/${name}/main`));
    const [stack] = readdirSync(outdir).includes('stacks') ? readdirSync(join(outdir, 'stacks')) : [];
    const text = stack ? readFileSync(join(outdir, 'stacks', stack, 'cdk.tf.json'), 'utf8') : '';
    const manifest = stack && JSON.parse(readFileSync(join(outdir, 'manifest.json'), 'utf8'));
    const annotations: { level: string; message: string }[] = stack ? manifest.stacks[stack].annotations : [];
    return { printed: log.mock.calls.join('\n'), text, annotations };
  } finally {
    env.restore();
    log.mockRestore();
    rmSync(outdir, { recursive: true });
  }
}
