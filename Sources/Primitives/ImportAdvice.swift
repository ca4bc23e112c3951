/// A remedy that consists in changing how an import is asked for. Notes give such advice as well as errors.
package enum ImportAdvice: Sendable, Hashable {
  case giveKey
  case correctKey
  case allowEmptyKeyPart(field: String)
  case spellKeyExactly
  case distinguishKeys
  case replaceOrUpdate
  case skipErased
  case checkHeader
  case nameColumns
  case padRows
  case chooseRecords(path: String?)
  case chooseSheet
  case convertTypes
  case chooseDateOrder
  case chooseDecimalMark
  case nameSerialDates(column: String)

  /// In plain words, to which the command adds its flag.
  package var hint: String {
    switch self {
    case .giveKey: "Say which fields make the key."
    case .correctKey: "Make the key of fields that every record has, or number the records with {@row}."
    case .allowEmptyKeyPart(let field): "If the field may be empty, write {\(field)?} in the key template."
    case .spellKeyExactly: "Spell the name in the key template exactly as the header does."
    case .distinguishKeys:
      "To keep every record, add a field that tells them apart to the key template, or {@row} for their number."
    case .replaceOrUpdate: "Say whether records that exist may be overwritten."
    case .skipErased: "An import can skip erased keys."
    case .checkHeader: "Check the key template against the header, and that this is the right file."
    case .nameColumns: "If the table has no header, give the names of its columns."
    case .padRows: "If the cells that are missing at a row's end are empty, let short rows be padded."
    case .chooseRecords(let path?): "The records seem to be at the path \(path)."
    case .chooseRecords(nil): "Give the path to the records, such as data or entry.resource."
    case .chooseSheet: "Name the sheet that you want."
    case .convertTypes: "Importing with types converts them."
    case .chooseDateOrder: "Say whether the day or the month comes first."
    case .chooseDecimalMark: "Say whether the point or the comma is the decimal mark."
    case .nameSerialDates: "If they are, import with types and name it as a column of dates."
    }
  }
}

extension StoreError {
  package init(_ code: Code, _ message: String, advice: ImportAdvice, key: String? = nil) {
    self.init(code, message, hint: advice.hint, remedies: [.importing(advice)], key: key)
  }
}
