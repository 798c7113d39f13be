import { type Mask, maskQuestion } from '../../base/secrets/mask.ts';
import { isOutsider } from '../../router/model/chat.ts';
import type { View } from '../../router/model/views.ts';

export function maskView<Shape extends View>(original: Shape, mask: Mask): Shape {
  // No platform knows someone who writes through the control API.
  const view = original.ping ? { ...original, ping: original.ping.filter((person) => !isOutsider(person)) } : original;
  if (view.kind === 'reply') return { ...view, markdown: mask(view.markdown) };
  const { title, text, code } = view;
  // An agent words the choices of its question.
  const buttons = view.buttons?.map((button) => ({ ...button, label: mask(button.label) }));
  const titled = { ...view, ...(title && { title: mask(title) }), ...(buttons && { buttons }) };
  if (view.kind === 'question') return maskQuestion({ ...titled, text }, mask);
  const form = view.form?.value !== undefined && {
    ...view.form,
    value: mask(view.form.value).slice(0, view.form.longest),
  };
  return { ...titled, text: mask(text), ...(code && { code: mask(code) }), ...(form && { form }) };
}
