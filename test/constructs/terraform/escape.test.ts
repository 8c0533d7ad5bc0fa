import { TerraformOutput, TerraformVariable } from 'cdktf';
import { literal, literalMap } from '../../../lib/constructs/terraform/escape';
import { newStack, synth } from '../support';

describe('literal', () => {
  // test/deploy/cluster/text.test.ts has Terraform itself read such text back.
  test.each([
    ['a ${b} %{ if }', 'a $${b} %%{ if }'],
    ['$(id) 100% \\n "q"', '$(id) 100% \\n "q"'],
    ['$${a}', '${"$$"}{a}'],
    ['<T>/${a}/<T>', '${var.v}/$${a}/${var.v}'],
    ['US$<T>', 'US${"$"}${var.v}'],
    ['${ <T>', '${"$"}{ ${var.v}'],
    ['a\r<T>\r\n', 'a${"\\r"}${var.v}\r\n'],
  ])('%j', (text, expected) => {
    const stack = newStack();
    const token = new TerraformVariable(stack, 'v', {}).stringValue;
    new TerraformOutput(stack, 'o', { value: literal(text.replaceAll('<T>', token)) });
    expect(synth(stack).json.output.o.value).toBe(expected);
  });

  test('escapes keys too', () => {
    expect(literalMap({ '${k}': '%{v}' })).toEqual({ '$${k}': '%%{v}' });
  });
});
