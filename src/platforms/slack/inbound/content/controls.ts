import { joined, labelled, linked, listOf, type Part, partOf, plain, type Readers, type Reading } from './reading.ts';
import { dateOf, mention } from './rich-text.ts';

/** Buttons, menus and fields. A message holds only the values that its app gave them, not what anyone has entered. */
export const CONTROLS = {
  button,
  icon_button: button,
  workflow_button: button,
  feedback_buttons: ({ positive_button: yes, negative_button: no }, reading) =>
    joined(' ', button(partOf(yes), reading), button(partOf(no), reading)),

  checkboxes: choice,
  radio_buttons: choice,
  overflow: choice,
  static_select: choice,
  multi_static_select: choice,
  external_select: choice,
  multi_external_select: choice,
  users_select: (menu, reading) => field(menu, mention(menu.initial_user), reading),
  multi_users_select: (menu, reading) => field(menu, listOf(menu.initial_users).map(mention).join(', '), reading),
  channels_select: (menu, reading) => field(menu, channels(menu.initial_channel), reading),
  multi_channels_select: (menu, reading) => field(menu, channels(menu.initial_channels), reading),
  conversations_select: (menu, reading) => field(menu, channels(menu.initial_conversation), reading),
  multi_conversations_select: (menu, reading) => field(menu, channels(menu.initial_conversations), reading),

  datepicker: (picker, reading) => field(picker, plain(picker.initial_date), reading),
  timepicker: (picker, reading) =>
    field(picker, joined(' ', plain(picker.initial_time), plain(picker.timezone)), reading),
  datetimepicker: ({ initial_date_time: seconds }) => labelled('field', dateOf(seconds)),
  plain_text_input: input,
  rich_text_input: input,
  email_text_input: input,
  url_text_input: input,
  number_input: input,
  file_input: () => labelled('field', 'a file to upload'),
} satisfies Partial<Readers>;

export function button({ text, url }: Part<'text' | 'url'>, reading: Reading): string {
  return labelled('button', linked(reading.lines(text), url));
}

type Choice = Part<'placeholder' | 'options' | 'option_groups' | 'initial_option' | 'initial_options'>;

export function choice(menu: Choice, reading: Reading): string {
  const names = (options: unknown): string =>
    listOf(options)
      .map(partOf)
      .map(({ text, description, url }) => linked(joined(' - ', reading.lines(text), reading.lines(description)), url))
      .join(', ');
  const groups = listOf(menu.option_groups)
    .map(partOf)
    .map(({ label, text, options }) => joined(': ', reading.lines(label, text), names(options)));
  const chosen = names(menu.initial_option ?? menu.initial_options);
  const shown = [reading.lines(menu.placeholder), names(menu.options), ...groups, chosen && `chosen: ${chosen}`];
  return labelled('choice', joined('; ', ...shown));
}

function input(element: Part<'placeholder' | 'initial_value'>, reading: Reading): string {
  return field(element, reading.lines(element.initial_value), reading);
}

function field({ placeholder }: Part<'placeholder'>, value: string, reading: Reading): string {
  return labelled('field', value || reading.lines(placeholder));
}

function channels(ids: unknown): string {
  return listOf(ids)
    .map((id) => `#${plain(id)}`)
    .join(', ');
}
