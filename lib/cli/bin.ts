#!/usr/bin/env node
import { run } from './program';

// The AWS SDK warns that its later releases will drop Node 20. package.json pins it to ones that have not.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

void run(process.argv.slice(2), process).then((code) => {
  process.exitCode = code;
});
