import Primitives

/// Streams the values at a path out of JSON of any size. Only one of them is in memory at a time, and what
/// lies around them is checked but not kept.
///
/// The path is followed as a query follows it: through every element of an array, unless a number picks one.
final class NestedValues {
  private struct Container {
    let isObject: Bool
    /// How many steps of the path lead here; nil off the path.
    let steps: Int?
    var itemCount: Int = 0
    var hasNextStep: Bool = false
  }

  let path: String
  private let steps: [JSONPath.Step]
  private let input: TextInput
  private let template: KeyTemplate?
  /// Kept to explain a path that leads nowhere.
  private let start: JSONValue
  private var open: [Container] = []
  private var lastLength: Int = 0
  /// Whether the path led to a value, or to an empty list of them.
  private var wasFound: Bool = false
  private var gaps: (count: Int, firstPlace: String) = (0, "")

  init(at path: String, in input: TextInput, template: KeyTemplate?) throws {
    guard let parsed = JSONPath(path) else {
      throw StoreError(
        .invalidArgument, "The path to the records is empty, or has an empty name.",
        advice: .chooseRecords(path: nil))
    }
    self.path = path
    self.input = input
    self.template = template
    steps = parsed.steps
    start = JSONValue(trusted: input.unread.copied)
  }

  /// Where the first item with nothing at the path is.
  var firstGap: String? { gaps.count > 0 ? gaps.firstPlace : nil }

  var notes: [ImportNote] {
    guard gaps.count > 0, wasFound else { return [] }
    let items = gaps.count == 1 ? "1 item was" : "\(gaps.count) items were"
    return [ImportNote("\(items) passed over for having nothing at \(path), first at \(gaps.firstPlace).")]
  }

  func next() throws -> JSONValue? {
    input.consume(lastLength)
    lastLength = 0
    while let byte = try input.peekAfterSpace() {
      let matched: Int?
      if let container = open.last {
        if byte == (container.isObject ? 0x7D : 0x5D) {
          close(container)
          continue
        }
        matched = try reachItem(of: container)
      } else {
        matched = 0
      }
      if let value = try visitValue(matched: matched) { return value }
    }
    guard open.isEmpty else { throw failure(.endsEarly) }
    try requirePathWasFound()
    return nil
  }

  /// Passes over the comma and the name before an item, and says how many steps lead to it.
  private func reachItem(of container: Container) throws -> Int? {
    if container.itemCount > 0 {
      try expect(0x2C, else: container.isObject ? .commaOrBraceExpected : .commaOrBracketExpected)
      guard try input.peekAfterSpace().map({ $0 | 0x20 }) != 0x7D else { throw failure(.lastComma) }
    }
    open[open.count - 1].itemCount += 1
    let step = container.steps.flatMap { steps.dropFirst($0).first }
    let isNextStep: Bool
    if container.isObject {
      guard try input.peekAfterSpace() == 0x22 else { throw failure(.nameExpected) }
      let length = try input.measureJSON()
      isNextStep =
        step?.name.withUnsafeBytes { JSON.string(input.unread.part(0..<length), equals: $0) } == true
      input.consume(length)
      try expect(0x3A, else: .colonExpected)
    } else {
      guard let index = step?.index else { return container.steps }
      isNextStep = index == container.itemCount
    }
    guard isNextStep else { return nil }
    open[open.count - 1].hasNextStep = true
    return container.steps.map { $0 + 1 }
  }

  /// Returns the value if it is a record. Otherwise it enters it, or passes over it.
  private func visitValue(matched: Int?) throws -> JSONValue? {
    guard let byte = try input.peekAfterSpace() else { throw failure(.endsEarly) }
    // An array at the path's end holds the records, and an array within that is one of them.
    let isRecord = matched == steps.count && (byte != 0x5B || open.last?.steps == steps.count)
    if !isRecord && byte | 0x20 == 0x7B {
      guard open.count < JSON.maximumDepth else { throw failure(.depth) }
      open.append(Container(isObject: byte == 0x7B, steps: matched))
      input.consume(1)
      return nil
    }
    let length = try input.measureJSON(isWrapped: template == nil)
    if isRecord { wasFound = true }
    guard isRecord && byte != 0x6E else {
      if matched != nil { noteGap() }
      input.consume(length)
      return nil
    }
    lastLength = length
    return JSONValue(trusted: input.unread.part(0..<length).withUnixLineEnds)
  }

  private func close(_ container: Container) {
    if let matched = container.steps {
      let needsStep = container.isObject || steps.dropFirst(matched).first?.index != nil
      if needsStep && !container.hasNextStep { noteGap() }
      if !container.isObject && container.itemCount == 0 { wasFound = true }
    }
    open.removeLast()
    input.consume(1)
  }

  private func noteGap() {
    if gaps.count == 0 { gaps.firstPlace = input.position().lineDescription }
    gaps.count += 1
  }

  private func requirePathWasFound() throws {
    // FHIR leaves out an empty list, so a search without results has no entry.
    let isEmptyBundle = RecordEnvelope.isBundle(start) && start["entry"] == nil && path.hasPrefix("entry")
    guard !wasFound, gaps.count > 0, !isEmptyBundle else { return }
    throw StoreError(
      .invalidRecord, "\(input.name) has nothing at \(path).",
      advice: .chooseRecords(path: RecordEnvelope(start, template: template)?.path))
  }

  private func expect(_ byte: UInt8, else cause: JSONFault.Cause) throws {
    guard try input.peekAfterSpace() == byte else { throw failure(cause) }
    input.consume(1)
  }

  private func failure(_ cause: JSONFault.Cause) -> StoreError {
    input.failure(JSONFault(cause: input.unread.isEmpty ? .endsEarly : cause, offset: 0))
  }
}
