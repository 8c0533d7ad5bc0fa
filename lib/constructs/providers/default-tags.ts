import { Token, type TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import { findAwsProvider } from './aws-provider';
import { warnAtSynth } from '../validation/enforce-plan';

/**
 * The provider's `default_tags` reach only what Terraform makes, so no instance, volume or ENI. Copying them into the
 * launch template would replace running nodes, so this warns instead: at synth, once for a stack and set of keys.
 */
export function warnOfDefaultTags(scope: Construct, provider?: TerraformProvider, tags: object = {}): void {
  const warning = (): string | undefined => {
    const blocks = findAwsProvider(scope, provider)?.defaultTags;
    const known = Array.isArray(blocks) ? blocks.filter((block) => !Token.isUnresolved(block.tags)) : [];
    const missing = known.flatMap((block) => Object.keys(block.tags ?? {})).filter((key) => !Object.hasOwn(tags, key));
    // A token's keys cannot be seen. Whoever gives `tags` as well is taken to know.
    const isOpaque = blocks && known.length !== (blocks as unknown[]).length && Object.keys(tags).length === 0;
    if (missing.length === 0 && !isOpaque) return undefined;
    return (
      `The AWS provider's default_tags${missing.length > 0 ? ` (${missing.join(', ')})` : ''} do not reach the nodes' ` +
      'instances, volumes or ENIs, so cost reports will miss them. Put them in `tags` too. That replaces running nodes.'
    );
  };
  warnAtSynth(scope, warning, 'default_tags');
}
