use std::collections::HashSet;

use super::{ids, read, real, sections};
use crate::{
    ingest::{
        tree::inspect::{corpus, diff, find, outline, own},
        xml,
    },
    model::citation::parts,
};

#[test]
fn akoma_ntoso_is_addressed_as_cited() {
    let document = read(
        "<akomaNtoso xmlns='urn:any' xmlns:x='urn:other'><act><meta>data</meta>\
         <preface><longTitle><p>Texte consolidé au 01/02/2020 : Loi</p></longTitle></preface>\
         <preamble><recital><num>(1)</num><p>Whereas</p></recital></preamble>\
         <body><section><num>Section I</num><heading>Scope</heading>\
          <article><x:id>7</x:id><num>Art. 1<sup>er</sup>.</num><paragraph><num>1.</num>\
           <intro><p>Pay <del>5</del>10<sup>3</sup><noteRef marker='1'/> if</p></intro>\
           <point><num>a)</num><content><p>rich<authorialNote marker='2'><p>very</p></authorialNote>\
           </p></content></point><wrapUp><p>at once.</p></wrapUp></paragraph></article>\
          <article><num>Art. 2 bis</num><content><p>Insert <mod><quotedStructure><article>\
           <num>Art. 9</num><content><p>New</p></content></article></quotedStructure></mod>.</p>\
           <ol start='2' type='a'><li>Soon</li></ol></content></article>\
          <article><num>3</num><content><p>Here:</p><blockList>\
           <listIntroduction>“<def>day</def>” means</listIntroduction>\
           <item><num>(a)</num><p>Monday</p></item></blockList></content></article></section></body>\
         <attachments><attachment><heading>Annex II</heading><doc name='annex'><meta/><mainBody>\
          <article><num>1</num><content><p>Form</p></content></article></mainBody></doc></attachment>\
         </attachments></act></akomaNtoso>",
    );
    assert_eq!(
        outline(&document),
        [
            "preface: Loi",
            "preamble:",
            "preamble > recital-1: Whereas",
            "section-I: Scope",
            "section-I > 1er:",
            "1er > 1er(1): Pay 10^3 if",
            "1er(1) > 1er(1)(a): rich [very]",
            "1er(1) > 1er(1)-continued: at once.",
            "section-I > 2bis: Insert\nArt. 9 New\n.",
            "2bis > 2bis(b): Soon",
            "section-I > 3: Here:",
            "3 > 3-day: “day” means",
            "3-day > 3-day(a): Monday",
            "annex-II: Annex II",
            "annex-II > annex-II-article-1: Form",
        ]
    );
}

#[test]
fn uslm_is_addressed_as_cited() {
    let document = read(
        "<uscDoc><meta>data</meta><main><title><num value='5'>Title 5—</num><heading>Staff</heading>\
         <note><p>Current through 1-2</p></note><toc>1.</toc>\
         <section><num value='1–2'>§ 1–2.</num><heading>Pay</heading>\
          <subsection><num value='a'>(a)</num><content>Add<ref class='footnoteRef'>1</ref>\
          <note type='footnote'><num>1</num> Sic.</note><page>9 STAT. 1</page> <quotedContent>\
          <section><num>“SEC. 3.</num><content>New”</content></section></quotedContent></content>\
          </subsection><sourceCredit>(Pub. L. 1)</sourceCredit><notes><note>Old</note></notes></section>\
         <section><num value='2'>§ 2.</num><heading>Day</heading>\
          <content><p>The word “day” includes night.</p></content></section></title></main></uscDoc>",
    );
    assert_eq!(
        outline(&document),
        [
            "title-5: Staff",
            "title-5 > 1-2: Pay",
            "1-2 > 1-2(a): Add [Sic.]\n“SEC. 3. New”",
            "1-2 > 1-2-source: (Pub. L. 1)",
            "1-2 > 1-2-notes: Old",
            "title-5 > 2: Day\nThe word “day” includes night.",
        ]
    );
}

#[test]
fn clml_is_addressed_as_cited() {
    let document = read(
        "<Legislation><Primary><Body><Part><Number>PART 2</Number><Title>Dogs</Title>\
         <P1group Status='Prospective'><Title>Leads</Title>\
          <P1><Pnumber><CommentaryRef Ref='c'/><Addition>17A</Addition></Pnumber><P1para>\
          <P2><Pnumber>1</Pnumber><P2para><Text>Here—</Text><UnorderedList><ListItem><Para>\
           <Text>“<Term>lead</Term>” means—</Text><OrderedList Type='roman'><ListItem><Para>\
           <Text>a <Substitution>rope</Substitution></Text></Para></ListItem></OrderedList></Para>\
          </ListItem></UnorderedList></P2para></P2></P1para></P1></P1group></Part></Body>\
         <Schedules><Schedule><Number>SCHEDULE 1</Number><ScheduleBody><P1><Pnumber>1</Pnumber>\
          <P1para><Text>Insert—</Text><BlockAmendment><P2><Pnumber>4</Pnumber><P2para><Text>New</Text>\
          </P2para></P2></BlockAmendment></P1para></P1></ScheduleBody></Schedule></Schedules></Primary>\
         <Commentaries><Commentary>S. 17A inserted</Commentary></Commentaries></Legislation>",
    );
    assert_eq!(
        outline(&document),
        [
            "part-2: Dogs",
            "part-2 > 17A: Leads",
            "17A > 17A(1): Here—",
            "17A(1) > 17A(1)-lead: “lead” means—",
            "17A(1)-lead > 17A(1)-lead(i): a rope",
            "schedule-1:",
            "schedule-1 > schedule-1-paragraph-1: Insert—\n(4) New",
        ]
    );
    assert_eq!(document.paragraphs.iter().filter(|it| it.force.is_some()).count(), 1);
}

#[test]
fn formex_is_addressed_as_cited() {
    let document = read(
        r#"<ACT><PREAMBLE><GR.CONSID><CONSID><NP><NO.P>(1)</NO.P><TXT>Why</TXT></NP></CONSID>
        </GR.CONSID></PREAMBLE><ENACTING.TERMS><DIVISION><TITLE><TI><P>CHAPTER I</P></TI>
        <STI><P>General</P></STI></TITLE><ARTICLE><TI.ART>Article 4</TI.ART><ALINEA><P>Here:</P>
        <LIST><ITEM><NP><NO.P>(1)</NO.P><TXT><QUOT.START CODE="2018"/>data<QUOT.END CODE="2019"/>
        means facts</TXT></NP></ITEM><?CLG.MDFO ID="O1" ACTION="DELETED"?><ITEM><NP><NO.P>(2)</NO.P>
        <TXT>Gone</TXT></NP></ITEM><?CLG.MDFC ID="C1" IDREF="O1"?></LIST></ALINEA></ARTICLE>
        </DIVISION></ENACTING.TERMS></ACT>"#,
    );
    assert_eq!(
        outline(&document),
        [
            "preamble:",
            "preamble > recital-1: Why",
            "chapter-I: General",
            "chapter-I > 4: Here:",
            "4 > 4(1): ‘data’ means facts",
        ]
    );
    assert_eq!(find(&document, "4(1)").aliases, ["4-data"]);
}

const NOT_AKN_TEXT: &str = "meta toc num del JOLUXWork";

#[test]
fn the_standards_examples_have_their_own_provisions_only() {
    for (name, count) in [
        ("uk_pga-2014-27-enacted-data", 8),
        ("eu_COM_2013_0619_EN-8", 24),
        // Its seventh `section` is an unnumbered page mark.
        ("us_Act_2011-11-29", 6),
        ("us_Title9-Chap3-eng", 7),
    ] {
        let Some(document) = real(&format!("akn-oasis/{name}.xml"), NOT_AKN_TEXT) else { return };
        assert_eq!(sections(&ids(&document)).len(), count, "{name}");
    }
}

#[test]
fn consolidations_differ_only_in_amended_articles() {
    let law = |name: String| real(&format!("akn-luxembourg/rgd-{name}.xml"), NOT_AKN_TEXT);
    let Some(old) = law("2018-06-15-a551_2025-08-10".into()) else { return };
    let new = law("2018-06-15-a551_2026-08-01".into()).unwrap();
    assert_eq!(sections(&ids(&new)).len(), 19);
    let changes = diff(&old, &new).concat();
    assert_eq!(sections(&changes), ["2", "3", "15"]);
    assert!(!changes.contains(&"preface"));
    let dates = "2020-05-26 2020-06-24 2020-11-26 2020-12-30 2021-03-01 2021-05-04 2022-01-13";
    let versions: Vec<_> =
        dates.split(' ').map(|date| law(format!("2020-04-03-a232_{date}")).unwrap()).collect();
    for pair in versions.windows(2) {
        assert_eq!(sections(&ids(&pair[1])), ["1er", "2", "3"]);
        assert_eq!(diff(&pair[0], &pair[1]).concat(), ["1er"]);
    }
}

#[test]
fn statutes_have_their_own_sections_only() {
    for (name, count) in [("usc-title-1", 39), ("COMPS-339", 22), ("COMPS-1656", 7)] {
        let Some(document) = real(&format!("uslm/{name}.xml"), "meta toc num editionNote") else {
            return;
        };
        let lettered =
            |id: &&str| id.chars().all(char::is_alphanumeric) && !sections(&[id]).is_empty();
        assert_eq!(ids(&document).into_iter().filter(lettered).count(), count, "{name}");
        assert!(document.paragraphs.iter().all(|each| !own(each).contains("Current through")));
    }
}

#[test]
fn an_amended_act_has_the_publishers_addresses() {
    let act = |path| real(path, "Metadata Commentaries Number");
    let Some(enacted) = act("uk-clml/dpa-2018_enacted.xml") else { return };
    let path = "uk-clml/dpa-2018_2022-12-05.xml";
    let amended = act(path).unwrap();
    let (before, after) = (sections(&ids(&enacted)), sections(&ids(&amended)));
    assert_eq!((before.len(), after.len()), (215, 221));
    let added: Vec<_> = after.iter().filter(|section| !before.contains(section)).collect();
    assert_eq!(added, ["17A", "17B", "17C", "74A", "74B", "119A"]);

    let ours: HashSet<String> = ids(&amended).into_iter().map(parts).collect();
    let source = corpus(path).unwrap();
    let mut count = 0;
    for node in xml::parse(&source).unwrap().descendants() {
        let is_unit =
            ["P1", "P2", "P3", "P4", "Part", "Chapter", "Schedule"].contains(&xml::name(node));
        let own =
            |id: &&str| ["section", "schedule", "part"].iter().any(|word| id.starts_with(word));
        if let Some(id) = node.attribute("id").filter(own).filter(|_| is_unit) {
            assert!(ours.contains(&parts(id.trim_start_matches("section-"))), "{id}");
            count += 1;
        }
    }
    assert_eq!(count, 6178);
}

#[test]
fn the_consolidated_gdpr_has_its_corrigendum() {
    let left_out = "INFO.CONSLEG INFO.PROD BIB.INSTANCE FAM.COMP TI TI.ART";
    let Some(gdpr) = real("eurlex/gdpr_consolidated.formex.xml", left_out) else { return };
    assert_eq!(sections(&ids(&gdpr)).len(), 99);
    assert!(own(find(&gdpr, "37(1)(c)")).contains("Article 9 or"));
}
