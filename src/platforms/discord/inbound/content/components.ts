import {
  type APIMediaGalleryItem,
  type APIMessageComponent,
  type APIModalComponent,
  type APIOverflowMenuGroup,
  type APISelectMenuOption,
  type APIUnfurledMediaItem,
  ComponentType,
} from 'discord.js';
import { z } from 'zod';
import { type EveryField, Id, notRead, Part, Parts } from '../../schemas.ts';
import { Emoji, emojiText, inBrackets, type Reading, Text } from './reading.ts';

const Flag = z.boolean().nullish();

export const ComponentMedia = z.object({
  url: z.string(),
  content_type: Text,
  ...notRead('id', 'attachment_id', 'proxy_url', 'width', 'height', 'placeholder', 'placeholder_version'),
  ...notRead('loading_state', 'flags', 'content_scan_metadata'),
} satisfies EveryField<APIUnfurledMediaItem>);

export const GalleryItem = z.object({
  media: ComponentMedia,
  description: Text,
  ...notRead('spoiler'),
} satisfies EveryField<APIMediaGalleryItem>);

export const Choice = z.object({
  label: z.string(),
  description: Text,
  emoji: Emoji,
  default: Flag,
  ...notRead('value'),
} satisfies EveryField<APISelectMenuOption>);

const MenuGroup = z.object({ label: Text, components: Parts } satisfies EveryField<APIOverflowMenuGroup>);

/** The fields of all types of component. */
export const Component = z.object({
  type: z.number(),
  content: Text,
  label: Text,
  description: Text,
  placeholder: Text,
  value: Text,
  url: Text,
  emoji: Emoji,
  default: Flag,
  disabled: Flag,
  default_values: z.array(z.object({ type: z.enum(['user', 'role', 'channel']), id: Id })).nullish(),
  media: ComponentMedia.optional(),
  file: ComponentMedia.optional(),
  name: Text,
  size: z.number().nullish(),
  components: Parts,
  component: Part,
  accessory: Part,
  options: Parts,
  items: Parts,
  groups: Parts,
  ...notRead('id', 'custom_id', 'sku_id', 'style', 'spoiler', 'accent_color', 'divider', 'spacing', 'required'),
  ...notRead('min_values', 'max_values', 'min_length', 'max_length', 'channel_types', 'file_types'),
} satisfies EveryField<APIMessageComponent | APIModalComponent>);
type Component = z.infer<typeof Component>;

type Reader = (reading: Reading, component: Component) => void;

const MENTION_MARKS = { user: '@', role: '@&', channel: '#' };

export const COMPONENT_READERS: Partial<Record<number, Reader>> = {
  [ComponentType.ActionRow]: readChildren,
  [ComponentType.Container]: readChildren,
  [ComponentType.Section]: readChildren,
  [ComponentType.TextDisplay]: (reading, { content }) => reading.line(content),
  [ComponentType.Separator]: (reading) => reading.line('---'),
  [ComponentType.Button]: control('Button:'),
  [ComponentType.MenuActionItem]: control('-'),
  [ComponentType.OverflowMenu]: readOverflowMenu,
  [ComponentType.StringSelect]: control('Menu:'),
  [ComponentType.UserSelect]: control('Menu of people:'),
  [ComponentType.RoleSelect]: control('Menu of roles:'),
  [ComponentType.MentionableSelect]: control('Menu of people and roles:'),
  [ComponentType.ChannelSelect]: control('Menu of channels:'),
  [ComponentType.TextInput]: control('Text field:'),
  [ComponentType.FileUpload]: control('Field for files:'),
  [ComponentType.RadioGroup]: control('Choice:'),
  [ComponentType.CheckboxGroup]: control('Checkboxes:'),
  [ComponentType.Checkbox]: control('Checkbox:'),
  [ComponentType.Label]: control(''),
  [ComponentType.Thumbnail]: (reading, { media, description }) => reading.media('an image', { ...media, description }),
  [ComponentType.MediaGallery]: readGallery,
  [ComponentType.File]: (reading, { file, name, size }) => reading.media('a file', { ...file, name, size }),
  [ComponentType.ContentInventoryEntry]: (reading) => reading.leftOut.push('an activity card'),
} satisfies Record<ComponentType, Reader>;

export function readComponents(reading: Reading, parts: unknown[]): void {
  for (const part of parts) {
    reading.each([part], Component, 'a component', (component) => {
      const read = COMPONENT_READERS[component.type];
      if (read) read(reading, component);
      else reading.unknown(part, `a component of an unknown type (${component.type})`);
    });
  }
}

function readChildren(reading: Reading, { components, component, accessory }: Component): void {
  readComponents(reading, [...components, component, accessory]);
}

/** Reads something to press or fill in: its words, its state and its choices. */
function control(heading: string): Reader {
  return (reading, component) => {
    const { emoji, label, value, placeholder, description, url, disabled, options } = component;
    const chosen = component.default_values?.map(({ type, id }) => `<${MENTION_MARKS[type]}${id}>`) ?? [];
    const notes = [description, url, component.default && 'chosen', disabled && 'disabled'].map((note) =>
      inBrackets(note),
    );
    reading.line(heading, emojiText(emoji), label, value || placeholder, ...chosen, ...notes);
    reading.each(options, Choice, 'a choice', (choice) =>
      reading.line(
        '-',
        emojiText(choice.emoji),
        choice.label,
        inBrackets(choice.description),
        choice.default && '(chosen)',
      ),
    );
    readChildren(reading, component);
  };
}

function readOverflowMenu(reading: Reading, { groups }: Component): void {
  reading.each(groups, MenuGroup, 'a menu', ({ label, components }) => {
    reading.line('Menu:', label);
    readComponents(reading, components);
  });
}

function readGallery(reading: Reading, { items }: Component): void {
  reading.each(items, GalleryItem, 'an image', ({ media, description }) =>
    reading.media(media.content_type?.startsWith('video/') ? 'a video' : 'an image', { ...media, description }),
  );
}
