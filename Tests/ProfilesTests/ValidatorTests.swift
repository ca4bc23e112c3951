import TestSupport
import Testing

@testable import Profiles

@Suite struct ValidatorTests {
  struct Sample: Decodable {
    let id: String
    let address: String
    let category: String
  }

  @Test(.enabled(if: Samples.areAvailable, "needs ../shared/samples"))
  func emailsFollowThePublicTestSet() throws {
    var judged = 0
    for sample in try Samples.cases("emails.json", as: Sample.self) {
      let isAccepted = Validator.problems(email: sample.address).isEmpty
      switch sample.category {
      case "ISEMAIL_ERR": #expect(!isAccepted, "\(sample.id)")
      case "ISEMAIL_VALID_CATEGORY", "ISEMAIL_DNSWARN":
        #expect(isAccepted == sample.address.drop { $0 != "@" }.contains("."), "\(sample.id)")
      default: continue
      }
      judged += 1
    }
    #expect(judged > 100)
  }

  @Test(arguments: [
    ("ada@example.org", "ada@example.org"), (" Ada.L+x@Example.ORG\t", "ada.l+x@example.org"),
    (#""a\da"@example.org"#, "ada@example.org"), (#""Ada \L"@example.org"#, #""ada l"@example.org"#),
    (#""a\"@b"@example.org"#, #""a\"@b"@example.org"#),
  ])
  func validEmailFormatsAccepted(typed: String, stored: String) {
    #expect(EmailAddress(typed)?.text == stored)
  }

  @Test(arguments: [
    "", "notanemail", "missing@domain", "a b@example.org", "a@example.org\n", "a@1.2.3.4",
    "\u{212A}@example.org",
    "a@b@example.org", String(repeating: "a", count: 65) + "@example.org",
  ])
  func invalidEmailFormatsRejected(email: String) {
    #expect(Validator.problems(email: email).map(\.text) == ["Please enter a valid email address"])
  }

  @Test(arguments: ["Abcdefghij1!", "Пароль-надёжный-7", "Caf\u{65}\u{301} au lait 1!"])
  func passwordMeetsAllRequirements(password: String) throws {
    #expect(Validator.problems(password: try Secret(password)).isEmpty)
  }

  @Test(arguments: ["Abcdefghi1!", "Ab1!" + String(repeating: "e\u{301}", count: 7)])
  func passwordTooShort(password: String) throws {
    #expect(
      Validator.problems(password: try Secret(password)).map(\.text) == [
        "Password must be at least 12 characters"
      ])
  }

  @Test func passwordMissingRequiredCharacterTypes() throws {
    let expected: [String: [UserMessage]] = [
      "abcdefghij1!": [.passwordNeedsUppercase], "ABCDEFGHIJ1!": [.passwordNeedsLowercase],
      "Abcdefghijk!": [.passwordNeedsNumber], "Abcdefghij12": [.passwordNeedsSpecialCharacter],
      "abc": [
        .passwordTooShort, .passwordNeedsUppercase, .passwordNeedsNumber, .passwordNeedsSpecialCharacter,
      ],
      "Aa1!" + String(repeating: "x", count: 1021): [.passwordTooLong],
    ]
    for (password, problems) in expected {
      #expect(Validator.problems(password: try Secret(password)) == problems)
    }
  }

  @Test func passwordConfirmationMismatch() throws {
    let password = try Secret("Caf\u{E9} au lait 1!")
    #expect(
      Validator.problems(password: password, confirmation: try Secret("Cafe\u{301} au lait 1!")).isEmpty)
    let problems = Validator.problems(password: password, confirmation: try Secret("Cafe au lait 1!"))
    #expect(problems.map(\.text) == ["Passwords do not match"])
  }

  @Test(arguments: ["123456", "234567", "654321", "890123", "210987"])
  func sequentialPasscodeRejection(passcode: String) throws {
    let problems = Validator.problems(passcode: try Secret(passcode))
    #expect(problems.map(\.text) == ["Passcode cannot be sequential digits"])
  }

  @Test(arguments: ["111111", "000000"])
  func repeatedDigitsPasscodeRejection(passcode: String) throws {
    let problems = Validator.problems(passcode: try Secret(passcode))
    #expect(problems.map(\.text) == ["Passcode cannot be all the same digit"])
  }

  @Test(arguments: ["", "13579", "1357902", "13579a", "١٣٥٧٩٠", "１３５７９０", "١٣٥", "13579\n"])
  func aPasscodeIsSixASCIIDigits(passcode: String) throws {
    #expect(Validator.problems(passcode: try Secret(passcode)) == [.passcodeNotSixDigits])
  }

  @Test func passcodeConfirmationMismatch() throws {
    let passcode = try Secret("123457")
    #expect(Validator.problems(passcode: passcode, confirmation: passcode).isEmpty)
    let problems = Validator.problems(passcode: passcode, confirmation: try Secret("123458"))
    #expect(problems.map(\.text) == ["Passcodes do not match"])
  }

  @Test func namesInAnyScriptAndSingleNamesAreFine() {
    for name in ["Sukarno", "李", "محمد\u{200C}علی", "Seán O'Brien-Ng"] {
      #expect(Validator.problems(fullName: name).isEmpty)
    }
    #expect(Validator.problems(fullName: " \u{3000}\n") == [.nameMissing])
    let both = Validator.problems(fullName: "A\u{1B}" + String(repeating: "a", count: 1024))
    #expect(both == [.nameTooLong, .nameHasControlCharacter])
  }

  @Test func everyMessageIsFoundByItsCode() {
    for message in UserMessage.all { #expect(UserMessage(code: message.code) == message) }
    #expect(UserMessage(code: "no_such_code") == nil)
  }
}
