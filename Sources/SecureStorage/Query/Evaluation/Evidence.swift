import Formats

/// A field that a query names.
struct QueryField: Sendable {
  /// From the record, or inside a condition on an element, from that element.
  let path: JSONPath
  /// Stands for it in `Evidence`. Zero past the 64th field, which gets no notes.
  let bit: UInt64
}

/// All the fields that a query names.
struct FieldList: Sendable {
  private(set) var names: [String] = []
  /// Each from the record.
  private var paths: [JSONPath] = []
  private var positions: [String: Int] = [:]
  /// The fields in which an object is of no use, since they are compared, sorted or summarized.
  private var scalarFields: UInt64 = 0

  mutating func field(_ name: String, in parent: String? = nil) throws -> QueryField {
    let fullName = parent.map { "\($0).\(name)" } ?? name
    let position = positions[fullName] ?? names.count
    if position == names.count {
      paths.append(try JSONPath(field: fullName))
      names.append(fullName)
      positions[fullName] = position
    }
    return QueryField(path: try JSONPath(field: name), bit: 1 << position)
  }

  mutating func scalarField(_ name: String, in parent: String? = nil) throws -> QueryField {
    let field = try field(name, in: parent)
    expectScalars(in: field)
    return field
  }

  mutating func expectScalars(in field: QueryField) { scalarFields |= field.bit }

  /// Looks for the fields that no record has shown so far.
  func look(at subject: Subject, _ evidence: inout Evidence) {
    for position in 0..<min(paths.count, UInt64.bitWidth) where evidence.present & 1 << position == 0 {
      guard let isPresent = subject.has(paths[position]) else { continue }
      if isPresent { evidence.present |= 1 << position } else { evidence.absent |= 1 << position }
      guard isPresent, scalarFields & 1 << position != 0 else { continue }
      if subject.containsValue(at: paths[position], where: { $0.kind == .object }) {
        evidence.notAScalar |= 1 << position
      }
    }
  }

  /// On a later page, a field that has not been seen may have been in an earlier record.
  func notes(on evidence: Evidence, isFirstPage: Bool) -> [QueryNote] {
    let (missing, scalars) = (isFirstPage ? evidence.missing : 0, ~evidence.notAScalar)
    let causes: [(QueryNote.Cause, UInt64)] = [
      (.noSuchField, missing), (.notAScalar, evidence.notAScalar),
      (.notANumber, evidence.notANumber & scalars), (.notADate, evidence.notADate & scalars),
      (.numberForDate, evidence.numberForDate), (.notAText, evidence.notAText & scalars),
      (.comparedAsText, evidence.comparedAsText),
      (.absentIsNotNull, evidence.absentForNull & ~missing),
    ]
    return names.enumerated().flatMap { position, name in
      causes.filter { $0.1 & 1 << position != 0 }.map { QueryNote(field: name, cause: $0.0) }
    }
  }
}

/// What a search has noticed so far, each as a set of fields.
struct Evidence: Sendable {
  var present: UInt64 = 0
  var absent: UInt64 = 0
  var notANumber: UInt64 = 0
  var notADate: UInt64 = 0
  var numberForDate: UInt64 = 0
  var notAText: UInt64 = 0
  var notAScalar: UInt64 = 0
  var comparedAsText: UInt64 = 0
  var absentForNull: UInt64 = 0

  /// The fields that no record has shown so far.
  var missing: UInt64 { absent & ~present }

  mutating func add(_ other: Evidence) {
    present |= other.present
    absent |= other.absent
    notANumber |= other.notANumber
    notADate |= other.notADate
    numberForDate |= other.numberForDate
    notAText |= other.notAText
    notAScalar |= other.notAScalar
    comparedAsText |= other.comparedAsText
    absentForNull |= other.absentForNull
  }

  mutating func noteNoDate(_ value: JSONValue, in field: QueryField) {
    if value.kind == .number { numberForDate |= field.bit } else { notADate |= field.bit }
  }
}
