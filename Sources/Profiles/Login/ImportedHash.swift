/// A bcrypt hash that another program made. Ours start with `$2b$`, so such a one is stored as `$2y$`, which is
/// the same method, or stays `$2a$`. That marks it on every device, and for release 1 it is just a hash.
enum ImportedHash {
  static let costs: ClosedRange<Int> = 4...16

  /// As it is stored; nil unless it is a whole bcrypt hash of a bearable cost.
  static func stored(_ hash: String) -> String? {
    let parts = hash.split(separator: "$", omittingEmptySubsequences: false)
    guard parts.count == 4, parts[0].isEmpty, ["2a", "2b", "2y"].contains(parts[1]), parts[2].count == 2,
      parts[2].allSatisfy(\.isNumber), Int(parts[2]).map(costs.contains) == true, parts[3].utf8.count == 53,
      parts[3].allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "." || $0 == "/") })
    else { return nil }
    return parts[1] == "2b" ? "$2y" + hash.dropFirst(3) : hash
  }

  static func isImported(_ hash: String) -> Bool { !hash.hasPrefix("$2b$") }

  /// Checks any bcrypt hash. Each step of cost doubles the work, so one more hash at each lower cost makes up the
  /// difference to `cost` exactly.
  static func verify(_ password: Secret, against hash: String, takingAsLongAs cost: Int) throws -> Bool {
    let own = Int(hash.dropFirst(4).prefix(2)) ?? cost
    for step in stride(from: max(own, costs.lowerBound), to: cost, by: 1) {
      _ = try Bcrypt.verify(password, against: Bcrypt.decoy(cost: step))
    }
    return try Bcrypt.verify(password, against: hash)
  }
}
