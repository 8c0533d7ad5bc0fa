import { join } from 'node:path';
import { installEnvironment, installTools, TOOLS } from '../deploy/rig/tools';

export const TOOLCHAINS = join(TOOLS, 'toolchains');

export default function setUp() {
  installTools();
  installEnvironment('test/toolchains/environment.yml', TOOLCHAINS);
}
