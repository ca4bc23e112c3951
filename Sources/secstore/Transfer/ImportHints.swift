import Primitives

extension ImportAdvice {
  /// The flag that carries the advice out. It follows the library's plain words.
  var commandHint: String {
    switch self {
    case .giveKey: "--key sets the key template, as in --key '{id}'."
    case .correctKey, .allowEmptyKeyPart, .spellKeyExactly: "--key sets the key template."
    case .distinguishKeys: "That is like --key 'row/{@row}'. --replace would drop all but the last."
    case .replaceOrUpdate: "To overwrite them, add --replace, or --update to write only what differs."
    case .skipErased: "Use --skip-erased."
    case .checkHeader: "--key sets the template, and --columns names the columns of a table without a header."
    case .nameColumns: "Add --columns a,b,c."
    case .padRows: "Add --pad-rows."
    case .chooseRecords(let path?): "To import each of them, use --each \(path)"
    case .chooseRecords(nil): "--each takes that path."
    case .chooseSheet: "Use --sheet NAME."
    case .convertTypes: "Add --types."
    case .chooseDateOrder: "Use --date-order dmy or --date-order mdy."
    case .chooseDecimalMark: "Use --decimal point or --decimal comma."
    case .nameSerialDates(let column): "Use --types --dates \(column.shellQuoted)"
    }
  }
}
