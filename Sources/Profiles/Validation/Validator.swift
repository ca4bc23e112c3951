/// The rules for a registration form. Each call returns every rule that is not met; none means valid.
public enum Validator {
  static let specialCharacters: String = "!@#$%^&*()_+-=[]{}|;:,.<>?"

  private static let shortestPassword: Int = 12
  private static let passcodeLength: Int = 6
  private static let longestNameBytes: Int = 1024

  /// Accepts an RFC 5322 address at a host name with a dot, without comments or obsolete forms.
  public static func problems(email: String) -> [UserMessage] {
    EmailAddress(email) == nil ? [.invalidEmail] : []
  }

  /// Accepts a name in any script, of one word or more.
  public static func problems(fullName: String) -> [UserMessage] {
    let name = trimmed(fullName)
    return unmet([
      .nameMissing: !name.isEmpty,
      .nameTooLong: name.utf8.count <= longestNameBytes,
      .nameHasControlCharacter: !name.unicodeScalars.contains { $0.properties.generalCategory == .control },
    ])
  }

  /// Accepts 12 characters or more, with an uppercase and a lowercase letter of any script, a digit and a
  /// special character. The password is judged in NFKC, as it is hashed.
  public static func problems(password: Secret, confirmation: Secret? = nil) -> [UserMessage] {
    guard let normal = try? password.normalized() else { return [.passwordTooLong] }
    func count(_ isCounted: (Unicode.Scalar) -> Bool) -> Int { normal.countScalars(where: isCounted) }
    return unmet([
      .passwordTooShort: count { _ in true } >= shortestPassword,
      .passwordNeedsUppercase: count { $0.properties.isUppercase } > 0,
      .passwordNeedsLowercase: count { $0.properties.isLowercase } > 0,
      .passwordNeedsNumber: count { $0.properties.generalCategory == .decimalNumber } > 0,
      .passwordNeedsSpecialCharacter: count(specialCharacters.unicodeScalars.contains) > 0,
      .passwordMismatch: confirmation.map { (try? $0.normalized())?.matches(normal) == true } ?? true,
    ])
  }

  /// Accepts six ASCII digits that are neither all the same nor a run. Runs wrap: 890123 is one.
  public static func problems(passcode: Secret, confirmation: Secret? = nil) -> [UserMessage] {
    passcode.withUnsafeBytes { digits in
      let isSixDigits = digits.count == passcodeLength && digits.allSatisfy { (0x30...0x39).contains($0) }
      func rises(by step: UInt8) -> Bool {
        isSixDigits && zip(digits, digits.dropFirst()).allSatisfy { ($1 + 10 - $0) % 10 == step }
      }
      return unmet([
        .passcodeNotSixDigits: isSixDigits,
        .passcodeRepeated: !rises(by: 0),
        .passcodeSequential: !rises(by: 1) && !rises(by: 9),
        .passcodeMismatch: confirmation?.matches(passcode) ?? true,
      ])
    }
  }

  static func trimmed(_ name: String) -> String { name.trimmed() }

  private static func unmet(_ rules: KeyValuePairs<UserMessage, Bool>) -> [UserMessage] {
    rules.filter { !$0.value }.map(\.key)
  }
}

extension Secret {
  /// Decodes in place, since a `String` could not be wiped.
  fileprivate func countScalars(where isCounted: (Unicode.Scalar) -> Bool) -> Int {
    var count = 0
    withUnsafeBytes { bytes in
      _ = transcode(bytes.makeIterator(), from: UTF8.self, to: UTF32.self, stoppingOnError: false) {
        if Unicode.Scalar($0).map(isCounted) == true { count += 1 }
      }
    }
    return count
  }
}
