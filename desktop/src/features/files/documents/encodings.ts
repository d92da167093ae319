// Keyed by the canonical names that the server returns.
export const ENCODINGS = new Map([
  ["utf-8", "UTF-8"],
  ["cp1252", "Western (Windows 1252)"],
  ["iso8859-1", "Western (Latin-1)"],
  ["iso8859-15", "Western (Latin-9)"],
  ["mac-roman", "Western (Mac Roman)"],
  ["cp1250", "Central European (Windows 1250)"],
  ["iso8859-2", "Central European (Latin-2)"],
  ["cp1251", "Cyrillic (Windows 1251)"],
  ["koi8-r", "Cyrillic (KOI8-R)"],
  ["cp1253", "Greek (Windows 1253)"],
  ["cp1254", "Turkish (Windows 1254)"],
  ["cp1255", "Hebrew (Windows 1255)"],
  ["cp1256", "Arabic (Windows 1256)"],
  ["cp874", "Thai (Windows 874)"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["cp932", "Japanese (Windows 932)"],
  ["euc_jp", "Japanese (EUC-JP)"],
  ["gb18030", "Simplified Chinese (GB 18030)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["cp949", "Korean (Windows 949)"],
  // Last, because they decode almost any file of even size.
  ["utf-16-le", "UTF-16 LE"],
  ["utf-16-be", "UTF-16 BE"],
]);

export function getEncodingTitle(name: string): string {
  return ENCODINGS.get(name) ?? name;
}
