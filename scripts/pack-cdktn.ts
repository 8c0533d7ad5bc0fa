// Packs cdktn-eks-headroom, for CDK Terrain, from the same source: npm run pack:cdktn [-- folder]
import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { readManifest } from '../lib/cli/manifest';
import { build, ROOT } from './build';
import { terrainManifest, toTerrain } from './terrain';

const README = `# cdktn-eks-headroom

CDK Terrain constructs for Amazon EKS clusters that do not run out of pod IPs, and the \`eks-headroom\` command.

This is cdktf-eks-headroom built for \`cdktn\`. Its manual applies, with \`cdktn\` for \`cdktf\` in every import.
\`npx --no-install eks-headroom init\` writes a starter project.
`;

function pack(destination: string): void {
  const stage = mkdtempSync(join(tmpdir(), 'cdktn-eks-headroom-'));
  try {
    const dist = join(stage, 'dist');
    build(dist);
    // The two names are equally long, so the source maps stay right.
    for (const name of readdirSync(dist, { recursive: true, encoding: 'utf8' })) {
      if (/\.(js|ts|map)$/.test(name))
        writeFileSync(join(dist, name), toTerrain(readFileSync(join(dist, name), 'utf8')));
    }
    for (const name of ['charts', 'terraform', 'LICENSE'])
      cpSync(join(ROOT, name), join(stage, name), { recursive: true });
    writeFileSync(join(stage, 'spec.schema.json'), toTerrain(readFileSync(join(ROOT, 'spec.schema.json'), 'utf8')));
    writeFileSync(join(stage, 'README.md'), README);
    writeFileSync(join(stage, 'package.json'), `${JSON.stringify(terrainManifest(readManifest()), undefined, 2)}\n`);
    // Through a shell, since npm is a script on Windows.
    execSync('npm pack --offline --loglevel error', {
      cwd: stage,
      stdio: 'inherit',
      env: { ...process.env, npm_config_pack_destination: destination },
    });
  } finally {
    rmSync(stage, { recursive: true });
  }
}

pack(resolve(process.argv[2] ?? '.'));
