/// Adds decimal numbers exactly, so that 0.1 and 0.2 make 0.3 in whatever order they come. Past 38
/// digits it goes on in floating point.
struct DecimalSum {
  /// The sum is `digits` × 10^`exponent`, plus `inexact`.
  private var digits: Int128 = 0
  private var exponent: Int64 = 0
  private var inexact: Double?
  private var count: Int = 0

  var isEmpty: Bool { count == 0 }

  mutating func add(_ number: Term) {
    count += 1
    guard let parts = number.decimal else { return }
    let scale = parts.exponent - Int64(parts.digits.count)
    let common = min(scale, exponent)
    if let value = Int128(String(decoding: parts.digits, as: UTF8.self)),
      let new = Self.scaled(parts.isNegative ? -value : value, by: scale - common),
      let old = Self.scaled(digits, by: exponent - common),
      case (let sum, false) = old.addingReportingOverflow(new)
    {
      (digits, exponent) = (sum, common)
    } else {
      inexact = (inexact ?? 0) + (Double(String(decoding: number.json, as: UTF8.self)) ?? .nan)
    }
  }

  /// Nil if nothing was added, or if the sum is too large to write.
  var total: Term? {
    guard !isEmpty else { return nil }
    return Self.term(inexact == nil ? "\(digits)e\(exponent)" : "\(approximation)")
  }

  var mean: Term? {
    guard !isEmpty else { return nil }
    // Dividing in decimal first makes the mean of 0.1, 0.2 and 0.3 come out as 0.2.
    var (scaled, places) = (digits, exponent)
    while inexact == nil, scaled != 0, let more = Self.scaled(scaled, by: 1) {
      (scaled, places) = (more, places - 1)
    }
    let mean = inexact == nil ? Double("\(scaled / Int128(count))e\(places)") : approximation / Double(count)
    return mean.flatMap { Self.term("\($0)") }
  }

  private var approximation: Double { (Double("\(digits)e\(exponent)") ?? .nan) + (inexact ?? 0) }

  private static func term(_ spelling: String) -> Term? {
    Term.sortableNumber(Bytes(spelling.utf8)).map { Term(tag: .number, content: $0) }
  }

  private static func scaled(_ value: Int128, by places: Int64) -> Int128? {
    var value = value
    for _ in 0..<(value == 0 ? 0 : places) {
      guard case (let product, false) = value.multipliedReportingOverflow(by: 10) else { return nil }
      value = product
    }
    return value
  }
}
