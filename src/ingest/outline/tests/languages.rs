//! A small law in each manner of drafting, cited as its own lawyers would.

use super::outline;

#[test]
fn laws_are_numbered_and_cited_in_their_own_languages() {
    for (law, citations) in [
        (
            "Rozdział 1\nPrzepisy ogólne\nArt. 9. Ustawa obowiązuje.\nArt. 10. 1. Ule zgłasza się.\n2. Zgłoszenie zawiera:\n1) imię;\n2) adres:\na) ulicę,\nb) miasto.\nArt. 10¹. § 1. Opłaty nie ma.\n§ 2. Rejestr jest jawny.",
            &[("art. 10 ust. 2 pkt 2 lit. b", "10(2)(2)(b)"), ("art. 10¹ § 2", "10^1(2)")][..],
        ),
        (
            "BİRİNCİ BÖLÜM\nAmaç\nMADDE 1 – (1) Amaç budur.\nMADDE 2 – (1) Bu Kanunda;\na) Rıza: izindir,\nb) Veri: bilgidir,\nc) Kişi: insandır,\nç) Kurul: kuruldur,\nd) Kurum: kurumdur.\n(2) Saklıdır.",
            &[
                ("m. 2/1-ç", "2(1)(ç)"),
                ("madde 2 fıkra 2", "2(2)"),
                ("2. maddesinin ikinci fıkrası", "2(2)"),
            ],
        ),
        (
            "Глава 1. Общие положения\nСтатья 1. Сфера\n1. Закон действует.\n2. Не действует при:\n1) обработке;\n2) хранении.\nСтатья 1.1. Цель\n1. Цель одна.\nСтатья 2. Понятия\n1. Данные.",
            &[("п. 2 ч. 2 ст. 1", "1(2)(2)"), ("статья 1.1 часть 1", "1.1(1)")],
        ),
        (
            "الباب الأول\nالمادة الأولى\nيسمى هذا النظام.\nالمادة الثانية:\n١- يطبق النظام.\n٢- يستثنى:\nأ- الفرد.\nب- الأسرة.",
            &[
                ("المادة 2 الفقرة 2", "2(2)"),
                ("الفقرة (ب) من الفقرة 2 من المادة الثانية", "2(2)(ب)"),
            ],
        ),
        (
            "第一章 总则\n第一条 为了保护权益，制定本法。\n第二条 应当遵循下列原则：\n（一）合法；\n（二）正当。\n第二章 规则\n第三条 不得买卖。",
            &[("第二条第（二）项", "2(2)"), ("第3条", "3"), ("第二章", "章-2")],
        ),
        (
            "（目的）\n第一条　この法律は保護を目的とする。\n（定義）\n第二条　次のものをいう。\n一　氏名\n二　住所\n２　この法律で本人とは個人をいう。\n（届出）\n第二条の二　届け出なければならない。",
            &[("第2条第2項", "2(2)"), ("第二条の二", "2-2"), ("第2条第1項第2号", "2(二)")],
        ),
        (
            "I. FEJEZET\n1. § (1) E törvény célja.\n(2) Hatálya kiterjed:\na) a személyre,\nb) a szervre.\n2. § Hatályba lép.\n2/A. § Átmeneti szabály.",
            &[("1. § (2) bekezdés b) pont", "1(2)(b)"), ("2/A. §", "2A")],
        ),
        (
            "TÍTULO I\nArtículo 30. Objeto.\nArtículo 31. Funciones:\n1. Ejecutar.\n2. Ejercer.\nParágrafo 1. Se exceptúa.\nArtículo 31 bis. Otras.",
            &[("artículo 31, numeral 2", "31(2)"), ("art. 31 bis", "31-bis")],
        ),
        (
            "1 kap. Inledning\n1 § Lagen gäller.\n2 § Den gäller inte.\n2 kap. Grund\n1 § Uppgifter får behandlas.\n2 § Barn samtycker.\n2 a § Undantag.",
            &[("2 kap. 2 §", "kapitel-2.2"), ("2 kap. 2 a §", "kapitel-2.2a")],
        ),
        (
            "Art. 1º Esta Lei dispõe.\nParágrafo único. As normas valem.\nArt. 2º São fundamentos:\nI - o respeito;\nII - a liberdade:\na) de expressão;\nb) de opinião.\n§ 1º Aplica-se.\n§ 2º Não se aplica.",
            &[
                ("art. 1º, parágrafo único", "1(1)"),
                ("art. 2º, II, b", "2(II)(b)"),
                ("§ 2º do art. 2º", "2(2)"),
            ],
        ),
    ] {
        let law = outline(law);
        for (typed, id) in citations {
            assert_eq!(law.cite(typed), [*id], "{typed} in {}", law.shape());
        }
    }
}
